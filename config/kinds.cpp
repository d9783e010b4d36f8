#include "config/kinds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "config/values.hpp"
#include "util/ip_address.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene::kind {
namespace {

using Parsed = std::optional<std::string>;

auto parsed(const GivenValue& given, std::string_view wanted, const auto& parse) {
  if (given.text) {
    if (auto value = parse(*given.text)) return *value;
  }
  given.refuse(fmt::format("{} must be {}, not {}", given.subject, wanted, given.as_written));
}

bool is_word(std::string_view text, std::string_view others) {
  constexpr std::size_t longest = 63;
  return !text.empty() && text.size() <= longest &&
         std::ranges::all_of(text, [&](unsigned char letter) {
           return (letter < 0x80 && std::isalpha(letter) != 0) ||
                  others.find(static_cast<char>(letter)) != std::string_view::npos;
         });
}

bool is_url_for_header(const std::string& text) {
  return Url::parse(text) && text.find_first_of("()<>\"\\") == std::string::npos &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

bool is_one_address(const std::string& text) {
  return is_ip_address(text) && !is_unspecified(text);
}

}  // namespace

ValueKind<std::string> text(std::string_view wanted,
                            std::function<Parsed(const std::string&)> parse) {
  return {[wanted = std::string{wanted}, parse = std::move(parse)](const GivenValue& given) {
            return parsed(given, wanted, parse);
          },
          std::identity{}};
}

ValueKind<std::string> text_that(std::string_view wanted,
                                 std::function<bool(const std::string&)> fits) {
  return text(wanted, [fits = std::move(fits)](const std::string& given) {
    return fits(given) ? Parsed{given} : std::nullopt;
  });
}

ValueKind<std::string> word(std::string_view wanted, std::string_view others) {
  return text_that(wanted, [others](const std::string& given) { return is_word(given, others); });
}

ValueKind<std::string> node_name() {
  return text_that("letters, digits, - and _ only, not starting with -", [](const auto& given) {
    return is_word(given, "0123456789-_") && !given.starts_with('-');
  });
}

ValueKind<std::string> host_name() {
  return text(R"(a host name such as "example.com", which covers its subdomains)", parse_host_name);
}

ValueKind<std::string> contact() {
  return text_that("an e-mail address or a URL", [](const std::string& given) {
    const auto at = given.find('@');
    return is_url_for_header(given) ||
           (at != std::string::npos && is_word(given.substr(0, at), "0123456789._+-") &&
            parse_host_name(given.substr(at + 1)));
  });
}

ValueKind<std::string> url_for_header() {
  return text_that("an http or https URL in ASCII, with no spaces, brackets or quotes",
                   is_url_for_header);
}

ValueKind<std::string> origin() {
  return text(R"(a URL with no path, such as "http://127.0.0.1:2379")", [](const auto& given) {
    const auto url = Url::parse(given);
    return url && url->target() == "/" ? Parsed{url->origin()} : std::nullopt;
  });
}

ValueKind<std::string> url() {
  return text("an http or https URL", [](const std::string& given) -> Parsed {
    const auto url = Url::parse(given);
    return url ? Parsed{url->text()} : std::nullopt;
  });
}

ValueKind<std::string> url_prefix() {
  return text(R"(a URL with no query, such as "https://example.com/bot/websub")",
              [](const std::string& given) -> Parsed {
                if (!is_url_for_header(given) || given.find_first_of("?#%") != std::string::npos)
                  return std::nullopt;
                const std::string url = Url::parse(given)->text();
                return url.ends_with('/') ? url : url + "/";
              });
}

ValueKind<std::string> network() {
  return text_that(R"(a network such as "10.0.0.0/8")", is_network);
}

ValueKind<std::string> name_server() {
  return text_that(R"(an IP address, with or without a port, such as "10.0.0.2:53")",
                   [](const std::string& given) {
                     const auto with_port = parse_endpoint(given);
                     return is_ip_address(with_port ? with_port->host : given);
                   });
}

ValueKind<std::string> published_address() {
  return text_that("the IP address that publishers see", is_one_address);
}

ValueKind<std::string> local_address() {
  return text(R"(an IP address of this machine, or "any")", [](const std::string& given) {
    if (lower_case(given) == "any") return Parsed{""};
    return is_one_address(given) ? Parsed{given} : std::nullopt;
  });
}

ValueKind<Duration> duration(Duration least, Duration most) {
  const auto read = [=](const GivenValue& given) {
    const auto value =
        parsed(given, R"(a duration such as "30s", "15m", "12h" or "7d")", parse_duration);
    if (value >= least && value <= most) return value;
    given.refuse(fmt::format("{} must be between {} and {}", given.subject, describe(least),
                             describe(most)));
  };
  return {read, spell_exactly};
}

ValueKind<bool> on_or_off() {
  const auto read = [](const GivenValue& given) {
    if (given.truth) return *given.truth;
    return parsed(given, "true or false", [](const std::string& text) -> std::optional<bool> {
      const auto word = lower_case(text);
      if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
      if (word == "false" || word == "off" || word == "no" || word == "0") return false;
      return std::nullopt;
    });
  };
  return {read, [](bool on) { return on ? "true" : "false"; }};
}

ValueKind<std::uint32_t> count() {
  const auto read = [](GivenValue given) {
    if (given.number) given.text = std::to_string(*given.number);
    return parsed(given, "a whole number from 1 to 1000000", [](const std::string& text) {
      std::uint32_t number = 0;
      const auto* const end = text.data() + text.size();
      const bool fits = std::from_chars(text.data(), end, number).ptr == end && number >= 1 &&
                        number <= 1'000'000;
      return fits ? std::optional{number} : std::nullopt;
    });
  };
  return {read, [](std::uint32_t number) { return std::to_string(number); }};
}

ValueKind<std::uint64_t> size(std::uint64_t least) {
  const auto read = [=](const GivenValue& given) {
    const auto value = parsed(given, R"(a size such as "500MB" or "20GB")", parse_size);
    if (value >= least) return value;
    given.refuse(fmt::format("{} must be at least {}", given.subject, spell_size(least)));
  };
  return {read, spell_size};
}

ValueKind<std::filesystem::path> path() {
  const auto read = [](const GivenValue& given) {
    const auto name =
        text_that("an absolute or relative path (~ is not expanded)", [](const auto& each) {
          return !each.empty() && !each.starts_with('~') && each.find('\0') == std::string::npos;
        });
    const auto whole = (given.folder / name.read(given)).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
  };
  return {read, [](const std::filesystem::path& value) { return value.string(); }};
}

ValueKind<Endpoint> endpoint() {
  const auto read = [](const GivenValue& given) {
    return parsed(given, R"(a host and a port such as "127.0.0.1:4201" or "[::1]:4201")",
                  parse_endpoint);
  };
  return {read, [](const Endpoint& value) { return to_text(value); }};
}

ValueKind<std::vector<std::string>> list_of(const ValueKind<std::string>& item) {
  const auto read = [item](const GivenValue& given) {
    if (!given.items)
      given.refuse(fmt::format("{0} must be a list: {0} = [\"...\"]", given.subject));
    std::vector<std::string> values(given.items->size());
    std::ranges::transform(*given.items, values.begin(), item.read);
    return values;
  };
  return {read, [](const auto& values) { return fmt::format("{}", fmt::join(values, ", ")); }};
}

ValueKind<std::string> either_word(std::string_view first, std::string_view second) {
  return text(fmt::format(R"("{}" or "{}")", first, second), [=](const std::string& given) {
    const auto lowered = lower_case(given);
    return lowered == first || lowered == second ? Parsed{lowered} : std::nullopt;
  });
}

}  // namespace serene::kind
