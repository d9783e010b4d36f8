#include "util/url.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <idn2.h>

#include <algorithm>
#include <memory>

#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t longest_url = 8192;
constexpr auto nowhere = std::string_view::npos;

using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

tl::unexpected<Error> refuse(std::string_view text, std::string_view cause) {
  constexpr std::size_t shown = 200;
  return fail(ErrorCode::bad_url,
              fmt::format("\"{}{}\" is not a usable URL: {}", printable(text.substr(0, shown)),
                          text.size() > shown ? "..." : "", cause));
}

bool is_control(unsigned char byte) {
  return byte < 0x20 || byte == 0x7F;
}

bool is_ascii(unsigned char byte) {
  return byte < 0x80;
}

// What comes before the colon of an absolute URL, or "" (RFC 3986, section 3.1).
std::string_view scheme_of(std::string_view text) {
  const auto end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
  return end != nowhere && text[end] == ':' ? text.substr(0, end) : std::string_view{};
}

std::string_view without_fragment(std::string_view text) {
  return text.substr(0, text.find('#'));
}

std::string fit_for_request_line(std::string_view target) {
  const auto is_fit = [](unsigned char byte) { return byte != ' ' && is_ascii(byte); };
  std::string result;
  while (true) {
    const auto* unfit = std::ranges::find_if_not(target, is_fit);
    result.append(target.begin(), unfit);
    if (unfit == target.end()) return result;
    result += fmt::format("%{:02X}", static_cast<unsigned char>(*unfit));
    target = {unfit + 1, target.end()};
  }
}

std::string part_of(const CurlUrl& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url.get(), part, &text, flags) != CURLUE_OK) return {};
  const std::unique_ptr<char, decltype(&curl_free)> owner{text, curl_free};
  return text;
}

std::string without_dot_segments(std::string_view path) {
  const CurlUrl url{curl_url(), curl_url_cleanup};
  const auto code =
      curl_url_set(url.get(), CURLUPART_URL, fmt::format("http://host{}", path).c_str(), 0);
  return code == CURLUE_OK ? part_of(url, CURLUPART_PATH) : std::string{path};
}

// libcurl's own conversion depends on the locale. "" when the name is not valid.
std::string ascii_name(const std::string& name) {
  if (std::ranges::all_of(name, is_ascii)) return lower_case(name);
  char* text = nullptr;
  if (idn2_to_ascii_8z(name.c_str(), &text, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK) {
    return {};
  }
  const std::unique_ptr<char, decltype(&idn2_free)> owner{text, idn2_free};
  return text;
}

bool is_host(std::string_view name) {
  if (name.starts_with('[')) return true;  // libcurl has checked the address
  constexpr std::size_t longest_name = 254;
  return !name.empty() && name.size() <= longest_name && !name.starts_with('.') &&
         name.find("..") == nowhere &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == nowhere;
}

std::uint16_t usual_port(std::string_view scheme) {
  return scheme == "https" ? 443 : 80;
}

struct Address {
  std::string name;
  std::uint16_t port = 0;
};

// Fails with the cause.
tl::expected<Address, std::string> address_in(std::string_view scheme, std::string_view authority) {
  const CurlUrl origin{curl_url(), curl_url_cleanup};
  const auto origin_text = fmt::format("{}://{}/", scheme, authority);
  if (const auto code = curl_url_set(origin.get(), CURLUPART_URL, origin_text.c_str(), 0)) {
    return tl::unexpected{lower_case(curl_url_strerror(code))};
  }
  auto name = ascii_name(part_of(origin, CURLUPART_HOST));
  if (!is_host(name) || !part_of(origin, CURLUPART_ZONEID).empty()) {
    return tl::unexpected<std::string>{"its host name is not valid"};
  }
  const auto port = std::stoul(part_of(origin, CURLUPART_PORT, CURLU_DEFAULT_PORT));
  return Address{std::move(name), static_cast<std::uint16_t>(port)};
}

}  // namespace

Result<Url> Url::parse(std::string_view text) {
  if (text.size() > longest_url) return refuse(text, "it is longer than 8192 bytes");
  if (std::ranges::any_of(text, is_control)) return refuse(text, "it has a control character");
  const auto scheme = lower_case(scheme_of(text));
  if ((scheme != "http" && scheme != "https") || text.substr(scheme.size(), 3) != "://") {
    return refuse(text, "it must start with http:// or https://");
  }
  const auto rest = without_fragment(text.substr(scheme.size() + 3));
  const auto authority = rest.substr(0, rest.find_first_of("/?"));
  const auto target = rest.substr(authority.size());
  if (authority.empty()) return refuse(text, "it has no host");
  if (const auto at = authority.rfind('@'); at != nowhere) {
    // A feed's URL is shown in logs, events and exports, and one fetch serves all subscribers.
    return refuse(fmt::format("{}://...{}", scheme, rest.substr(at)),
                  "a user name or password is not supported");
  }

  const auto address = address_in(scheme, authority);
  if (!address) return refuse(text, address.error());
  const auto& [name, port] = *address;
  if (port == 0) return refuse(text, "its port is 0");

  const auto parts = std::make_shared<Parts>();
  Url url;
  url.parts_ = parts;
  parts->port = port;
  const bool default_port = port == usual_port(scheme);
  parts->host = name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
  parts->authority = default_port ? name : fmt::format("{}:{}", name, parts->port);
  parts->text = scheme + "://" + parts->authority;
  parts->target_start = parts->text.size();
  if (!target.starts_with('/')) parts->text += '/';
  parts->text += fit_for_request_line(target);
  if (parts->text.size() > longest_url) return refuse(text, "it is longer than 8192 bytes");
  if (url.path().find("/.") != nowhere) {
    parts->resolved_target =
        without_dot_segments(url.path()).append(url.target().substr(url.path().size()));
  }
  return url;
}

Result<Url> Url::from_pasted(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('<') && text.ends_with('>')) text = text.substr(1, text.size() - 2);
  if (text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);

  if (equals_ignoring_case(scheme_of(text), "feed")) {
    // "feed://host/" stands for http; "feed:https://host/" wraps a whole URL.
    text.remove_prefix(std::string_view{"feed:"}.size());
    const auto inner = text.starts_with("//") ? text.substr(2) : text;
    const bool wrapped = inner.substr(scheme_of(inner).size()).starts_with("://");
    return wrapped ? parse(inner) : parse(fmt::format("http://{}", inner));
  }
  if (text.starts_with("//")) return parse(fmt::format("https:{}", text));

  // With no scheme, only a dot or a port tells a host from a stray word.
  const auto authority = text.substr(0, text.find_first_of("/?#"));
  const auto port = authority.substr(authority.rfind(':') + 1);
  const bool has_port = port.size() < authority.size() && !port.empty() &&
                        port.find_first_not_of("0123456789") == nowhere;
  const bool bare_host = has_port || authority.starts_with('[') ||
                         (scheme_of(text).empty() && authority.find('.') != nowhere);
  return bare_host ? parse(fmt::format("https://{}", text)) : parse(text);
}

Result<Url> Url::resolve(std::string_view reference) const {
  reference = without_fragment(trimmed(reference));
  if (reference.empty()) return *this;
  if (!scheme_of(reference).empty()) return parse(reference);
  if (reference.starts_with("//")) return parse(fmt::format("{}:{}", scheme_of(text()), reference));
  if (std::ranges::any_of(reference, is_control)) {
    return refuse(reference, "it has a control character");
  }

  const CurlUrl url{curl_url(), curl_url_cleanup};
  for (const auto& step : {text(), fit_for_request_line(reference)}) {
    if (const auto code = curl_url_set(url.get(), CURLUPART_URL, step.c_str(), 0)) {
      return refuse(reference, lower_case(curl_url_strerror(code)));
    }
  }
  return parse(part_of(url, CURLUPART_URL));
}

}  // namespace serene
