#include "web/public/websub_callback.hpp"

#include "formats/text/scan.hpp"
#include "messages/commands/websub.hpp"

namespace serene {
namespace {

// The challenge is a stranger's text, which no browser may take for anything else.
HttpResponse text(int status, std::string body) {
  return {status,
          {{"Content-Type", "text/plain; charset=utf-8"},
           {"X-Content-Type-Options", "nosniff"},
           {"Cache-Control", "no-store"}},
          std::move(body)};
}

HttpResponse verify(const Execute& execute, const std::string& token,
                    std::map<std::string, std::string> query) {
  VerifyIntent intent{token, query["hub.mode"], query["hub.topic"]};
  if (const auto seconds = whole_number(query["hub.lease_seconds"])) {
    intent.lease = std::chrono::seconds{std::min<std::uint64_t>(*seconds, UINT32_MAX)};
  }
  intent.reason = query["hub.reason"];
  const bool complete = intent.mode == "denied" || !query["hub.challenge"].empty();
  if (complete && run(execute, intent).rows.at(0)) return text(200, query["hub.challenge"]);
  return text(404, "We did not ask for that.\n");
}

}  // namespace

HttpResponse answer_hub(const Execute& execute, PushRelay& pushes, const std::string& token,
                        const ServerRequest& request) {
  // The body is never read: a push is only a reason to poll.
  if (request.method == "POST")
    return pushes.pass_on(token) ? text(202, "") : text(410, "There is no such subscription.\n");
  return attempt([&] { return verify(execute, token, request.query); })
      .value_or(text(503, "The subscription is out of reach; try again shortly.\n"));
}

}  // namespace serene
