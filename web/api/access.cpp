#include "web/api/access.hpp"

#include <sodium.h>
#include <spdlog/spdlog.h>

#include "formats/text/scan.hpp"
#include "model/private_name.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {

Access::Access(const std::string& admin_token, Execute execute)
    : admin_digest_{sha256(admin_token)}, execute_{std::move(execute)} {}

// Digests are compared, so the time taken tells nothing of a token, not even its length.
view::Token Access::identify(const Headers& headers) const {
  constexpr std::string_view scheme = "Bearer ";
  const auto header = header_value(headers, "Authorization");
  if (equals_ignoring_case(header.substr(0, scheme.size()), scheme)) {
    const auto token = trimmed(header.substr(scheme.size()));
    const auto digest = sha256(token);
    if (sodium_memcmp(digest.data(), admin_digest_.data(), digest.size()) == 0)
      return {"api.token", Scope::admin};
    if (token.starts_with("sb_")) {
      if (const auto found = run(execute_, FindToken{digest}).rows; !found.empty())
        return found.front();
    }
  }
  throw Failure{ErrorCode::unauthorized,
                "send the content of api.token, or a token from `tokens add`, as Authorization: "
                "Bearer TOKEN"};
}

Scope scope_needed(const CommandSpec& operation, const Arguments& arguments) {
  // A preview makes a request, and reading as a consumer creates one. Any page may be an article of
  // a private feed.
  if (is_one_of(operation.name, {"subscribe", "set", "unsubscribe", "import", "refresh", "preview",
                                 "page", "ack", "consumers seek", "consumers remove"}) ||
      arguments.contains("consumer")) {
    return Scope::app;
  }
  if (operation.route.method != "GET" || operation.is<ListTokens>()) return Scope::admin;
  // Of a private feed, `read` may ask only for the state.
  const auto url = arguments.find("url");
  const bool names_private_feed =
      url != arguments.end() && Url::from_pasted(url->second).map(is_private_name).value_or(false);
  return names_private_feed && !is_one_of(operation.name, {"feed", "forecast"}) ? Scope::app
                                                                                : Scope::read;
}

void log_change(const view::Token& token, const CommandSpec& operation, const Arguments& arguments,
                int status) {
  if (operation.route.method == "GET") return;
  // A URL that was refused may be a private feed's, given in place of its name.
  const bool may_be_secret =
      arguments.contains("auth") || arguments.contains("private") || status >= 400;
  std::string details;
  for (auto [name, value] : arguments) {
    if (name == "url") {
      value = Url::from_pasted(value)
                  .map([&](const Url& url) {
                    return may_be_secret && !is_private_name(url) ? url.origin() : url.text();
                  })
                  .value_or("withheld");
    }
    if (is_one_of(name, {"auth", "secret_url"})) value = "withheld";
    if (name != "receipt") details += fmt::format(" {}={}", name, in_quotes(value));
  }
  // A busy consumer acknowledges many times a second.
  spdlog::log(operation.is<Acknowledge>() ? spdlog::level::debug : spdlog::level::info,
              "api_change token={} command={} status={}{}", in_quotes(token.name),
              in_quotes(operation.name), status, details);
}

}  // namespace serene
