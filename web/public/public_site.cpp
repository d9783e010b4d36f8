#include "web/public/public_site.hpp"

#include <charconv>
#include <sstream>

#include "net/signing/web_bot_auth.hpp"
#include "util/text.hpp"
#include "web/public/bot_page.hpp"
#include "web/public/websub_callback.hpp"

namespace serene {
namespace {

// "es-MX" is Spanish. Null for a language that we lack.
const Language* language_of(std::string_view tag) {
  const auto primary = trimmed(tag.substr(0, tag.find_first_of("-_;")));
  for (const auto* language : languages) {
    if (equals_ignoring_case(primary, language->code)) return language;
  }
  return nullptr;
}

double weight_of(std::string_view range) {
  double weight = 1;
  if (const auto equals = range.find('='); equals != std::string_view::npos) {
    std::from_chars(range.begin() + equals + 1, range.end(), weight);
  }
  return weight;
}

// By ?lang=, or else by Accept-Language (RFC 9110, section 12.5.4).
const Language& language_for(const ServerRequest& request) {
  if (request.query.contains("lang")) {
    if (const auto* asked = language_of(request.query.at("lang"))) return *asked;
  }
  const auto* best = languages.front();
  double best_weight = 0;
  std::istringstream ranges{std::string{request.header("Accept-Language")}};
  for (std::string range; std::getline(ranges, range, ',');) {
    const auto* language = language_of(range);
    if (language == nullptr || weight_of(range) <= best_weight) continue;
    best = language;
    best_weight = weight_of(range);
  }
  return *best;
}

HttpResponse plain(int status, const std::string& text) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, text + "\n"};
}

const Header cacheable{"Cache-Control", "public, max-age=3600"};

HttpResponse page(const Settings& settings, const Language& language) {
  return {200,
          {{"Content-Type", "text/html; charset=utf-8"},
           {"Content-Language", std::string{language.code}},
           {"Vary", "Accept-Language"},
           {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'"},
           cacheable},
          bot_page(settings, language)};
}

HttpResponse addresses(const Settings& settings, const ServerRequest& request) {
  const auto listed = egress_addresses(settings);
  const auto tag = '"' + ip_list_version(listed) + '"';
  // It is weak, because creationTime differs between answers.
  const Header etag{"ETag", "W/" + tag};
  if (request.header("If-None-Match").find(tag) != std::string_view::npos)
    return {304, {etag, cacheable}};
  return {
      200, {{"Content-Type", "application/json"}, etag, cacheable}, ip_list(listed, time_now())};
}

// Empty unless it is a hub's call. The callback's path may also be the start of the other paths.
std::string token_in(const ServerRequest& request, const Url& callback) {
  const bool is_call = (request.method == "GET" || request.method == "POST") &&
                       request.path.starts_with(callback.path());
  const auto rest = is_call ? request.path.substr(callback.path().size()) : "";
  return rest.find_first_not_of("0123456789abcdef") == std::string::npos ? rest : "";
}

}  // namespace

HttpServer::Handler public_site(std::function<const Settings&()> settings,
                                std::function<Result<HttpResponse>()> key_directory,
                                Execute execute) {
  const auto callback = Url::parse(settings().websub_callback);
  const auto pushes = callback ? std::make_shared<PushRelay>(execute) : nullptr;
  return [settings = std::move(settings), callback, pushes,
          key_directory = std::move(key_directory),
          execute = std::move(execute)](const ServerRequest& request) {
    if (const auto token = callback ? token_in(request, *callback) : ""; !token.empty())
      return answer_hub(execute, *pushes, token, request);
    if (request.method != "GET") {
      auto refusal = plain(405, "Only GET and HEAD are served here.");
      refusal.headers.push_back({"Allow", "GET, HEAD"});
      return refusal;
    }
    if (request.path == "/bot" || request.path == "/bot/") {
      return page(settings(), language_for(request));
    }
    if (request.path == ip_list_path) return addresses(settings(), request);
    if (request.path == key_directory_path) {
      return key_directory().value_or(plain(503, "The keys are out of reach; try again shortly."));
    }
    return plain(404, "Not found. The bot is described at /bot.");
  };
}

}  // namespace serene
