#include "actors/feed/private_view.hpp"

#include <algorithm>

#include "actors/feed/private_fetch.hpp"
#include "actors/images/icon_rules.hpp"
#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "util/bytes.hpp"

namespace serene {
namespace {

constexpr std::size_t http_date_size = 29;
constexpr std::size_t shortest_key = 4;
// Up to these lengths, small letters alone are taken for a word, such as "podcast" or "atom".
constexpr std::size_t longest_word_in_path = 10;
constexpr std::size_t longest_word_in_value = 5;

void add_keys(std::vector<std::string>& keys, std::string_view text, std::size_t longest_word) {
  while (!text.empty()) {
    const auto part = take_while(
        text, [](char letter) { return !contains("/.%=;: ", std::string_view{&letter, 1}); });
    const bool is_word = part.size() <= longest_word && std::ranges::all_of(part, [](char letter) {
                           return letter >= 'a' && letter <= 'z';
                         });
    if (part.size() >= shortest_key && !is_word) keys.emplace_back(part);
    text.remove_prefix(std::min<std::size_t>(text.size(), text.starts_with('%') ? 3 : 1));
  }
}

// The parts of the URL and of the credentials that may be what admits us.
std::vector<std::string> keys_in(const FeedSecret& secret) {
  std::vector<std::string> keys;
  auto rest = secret.url.target();
  add_keys(keys, take_through(rest, "?"), longest_word_in_path);
  while (!rest.empty()) {
    auto value = take_through(rest, "&");
    if (contains(value, "=")) add_keys(keys, take_through(value, "="), longest_word_in_path);
    add_keys(keys, value, longest_word_in_value);
  }
  std::string_view credentials = secret.authorization;
  if (take_through(credentials, " ") == "Basic") {
    const auto account = from_base64(std::string{credentials}).value_or("");
    add_keys(keys, account.substr(account.find(':') + 1), longest_word_in_value);
  }
  add_keys(keys, credentials, longest_word_in_value);
  return keys;
}

std::string without_keys(std::string_view text, const std::vector<std::string>& keys) {
  std::string result;
  while (!text.empty()) {
    std::string word{take_through(text, " ")};
    if (const auto scheme = word.find("://"); scheme != std::string::npos) {
      const auto path = word.find_first_of("/?#", scheme + 3);
      if (path < word.size() - 1) word = word.substr(0, path) + "/…";
    }
    const bool has_key =
        std::ranges::any_of(keys, [&word](const auto& key) { return contains(word, key); });
    result.append(has_key ? "…" : word).append(text.empty() ? "" : " ");
  }
  return result;
}

}  // namespace

void conceal(view::Feed& feed, const Subscription& subscription, const Settings& settings) {
  const auto site = Url::parse(feed.site_url);
  feed.site_url = site ? site->origin() + "/" : "";
  feed.icon_url = shown_icon_url(feed.url, feed.icon_url);
  feed.details.image_url = feed.etag = {};
  if (feed.last_modified.size() != http_date_size || !parse_date(feed.last_modified))
    feed.last_modified.clear();
  if (auto& error = feed.last_error) {
    if (error->candidates) error->candidates->clear();
    if (error->feeds) error->feeds->clear();
  }
  const auto secret = secret_of(settings, subscription).value_or(std::nullopt);
  const auto keys = secret ? keys_in(*secret) : std::vector<std::string>{};
  for (auto* text : {&feed.title, &feed.details.description, &feed.details.language})
    *text = secret ? without_keys(*text, keys) : "";
}

}  // namespace serene
