#include "web/api/access.hpp"

#include <sodium.h>
#include <spdlog/spdlog.h>

#include "formats/text/scan.hpp"
#include "model/private_name.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// The password counts, under any user's name.
std::string token_in(const Headers& headers, Schemes schemes) {
  auto credentials = header_value(headers, "Authorization");
  const auto scheme = lower_case(take_through(credentials, " "));
  if (scheme == "bearer") return std::string{trimmed(credentials)};
  if (scheme != "basic" || schemes != Schemes::bearer_or_basic) return "";
  const auto account = from_base64(credentials).value_or("");
  return std::string{trimmed(std::string_view{account}.substr(account.find(':') + 1))};
}

}  // namespace

Access::Access(const std::string& admin_token, Execute execute)
    : admin_digest_{sha256(admin_token)}, execute_{std::move(execute)} {}

// Digests are compared, so the time taken tells nothing of a token, not even its length.
view::Token Access::identify(const Headers& headers, Schemes schemes) const {
  if (const auto token = token_in(headers, schemes); !token.empty()) {
    const auto digest = sha256(token);
    if (sodium_memcmp(digest.data(), admin_digest_.data(), digest.size()) == 0)
      return {"api.token", Scope::admin};
    if (token.starts_with("sb_")) {
      if (const auto found = run(execute_, FindToken{digest}).rows; !found.empty())
        return found.front();
    }
  }
  if (schemes == Schemes::bearer_or_basic)
    throw Failure{ErrorCode::unauthorized, "give a token of the scope mirror as the password"};
  throw Failure{ErrorCode::unauthorized,
                "send the content of api.token, or a token from `tokens add`, as Authorization: "
                "Bearer TOKEN"};
}

void require_scope(const view::Token& token, Scope needed) {
  if (includes(token.scope, needed)) return;
  throw Failure{
      ErrorCode::forbidden,
      fmt::format(
          "this needs the scope {}, and the token {} has {}; make another with `tokens add`",
          name_of(needed), in_quotes(token.name), name_of(token.scope))};
}

Scope scope_needed(const CommandSpec& operation, const Arguments& arguments) {
  // A preview makes a request, and reading as a consumer creates one. Any page may be an article of
  // a private feed.
  if (is_one_of(operation.name,
                {"subscribe", "set", "unsubscribe", "unsubscribe list", "import", "refresh",
                 "preview", "page", "ack", "consumers seek", "consumers remove"}) ||
      arguments.contains("consumer")) {
    return Scope::app;
  }
  if (operation.route.method != "GET" || is_one_of(operation.name, {"tokens", "settings"}))
    return Scope::admin;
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
    if (name == "url" || (name == "fetch_url" && value != null_argument)) {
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
