#include "formats/identity/candidates.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "formats/identity/hashes.hpp"
#include "formats/text/byte_set.hpp"
#include "formats/text/cleanup.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

// All that an entry is made from. `body` stands for the two texts.
std::uint32_t hash_of_source(const Item& item, std::uint64_t body) {
  Encoder fields;
  const auto put = [&fields](const auto&... each) { (fields.put(each), ...); };
  put(body, item.id, item.url, item.title.text, item.author, item.published, item.updated,
      item.image_url, item.image_is_small, item.enclosures, item.pictures, item.tags, item.authors,
      item.language, item.comments_url, item.external_url, item.podcast);
  for (const auto* text : {&item.title, &item.summary, &item.content}) {
    put(text->kind);
    if (const auto& base = text->base ? text->base : item.feed_url) put(*base);
  }
  return short_hash_of(fields.take());
}

bool has_dated_link(const Item& item) {
  const auto date = item.published ? item.published : item.updated;
  if (!date) return false;
  const std::chrono::year_month_day day{std::chrono::floor<std::chrono::days>(*date)};
  return contains(item.url, std::to_string(int{day.year()}));
}

std::uint64_t hash_of_content(const Fingerprint& print, const Item& item) {
  auto hash = combined({print.link, print.title, print.body, print.date, hash_of(item.author),
                        hash_of(item.image_url)});
  for (const auto& file : item.enclosures) hash = combined({hash, hash_of(file.url)});
  return hash;
}

Candidate candidate_for(const Item& item, std::size_t index) {
  const auto body = hash_of_body(item);
  const Fingerprint print{hash_of_link(item.id),
                          static_cast<std::uint32_t>(hash_of_link(item.url)),
                          short_hash_of(item.title.text),
                          static_cast<std::uint32_t>(body),
                          seconds_of(item.published.value_or(item.updated.value_or(Time{}))),
                          static_cast<std::uint32_t>(hash_of_page(item.url))};
  return {index,
          print,
          hash_of_source(item, body),
          print.date != 0 && item.has_time_of_day,
          has_dated_link(item),
          item.misread_by_first_release,
          hash_of_content(print, item)};
}

Candidate candidate_for(const SeenEntry& entry, std::size_t index) {
  const auto& written = entry.written.value();
  return {index,          entry.fingerprint,      entry.source,
          written.timed,  written.has_dated_link, written.misread_by_first_release,
          written.content};
}

// Of items that differ only in their GUID, the first stays, or else all that are entries already.
void drop_twins(std::vector<Candidate>& candidates, const Seen& before) {
  std::unordered_set<std::uint64_t> known;
  for (const auto& entry : before.entries) known.insert(entry.fingerprint.id);
  // A GUID that is missing, or that several items have, does not say which of them is the entry.
  std::unordered_set<std::uint64_t> listed{0};
  for (const auto& each : candidates) {
    if (!listed.insert(each.fingerprint.id).second) known.erase(each.fingerprint.id);
  }
  std::unordered_set<std::uint64_t> met;
  for (const auto& each : candidates) {
    if (known.contains(each.fingerprint.id)) met.insert(each.content);
  }
  std::erase_if(candidates, [&](const Candidate& each) {
    const auto& print = each.fingerprint;
    return print.link != 0 && print.date != 0 && !known.contains(print.id) &&
           !met.insert(each.content).second;
  });
}

std::string_view file_name_in(std::string_view url) {
  url = url.substr(0, url.find('?'));
  return url.substr(url.rfind('/') + 1);
}

// The letters and digits outside the tags, and the names of the pictures.
void append_words(std::string& words, std::string_view html) {
  while (!html.empty()) {
    const auto run = take_through(html, "<");
    words += contains(run, "&") ? with_references_read(run) : run;
    auto tag = take_through(html, ">");
    take_through(tag, " src=");
    take_while(tag, is_quote);
    words += file_name_in(take_while(tag, [](char letter) { return !is_quote(letter); }));
  }
}

// A new host, and a new way to end a page's name, leave it as it is.
std::uint32_t hash_of_path(std::string_view link) {
  take_through(link, "//");
  take_through(link, "/");
  for (const std::string_view ending : {"/index.html", ".html", "/"}) {
    if (link.ends_with(ending)) link.remove_suffix(ending.size());
  }
  return short_hash_of(link);
}

}  // namespace

Setting::Setting(const ParsedFeed& feed) : inherited_{hash_of_source(feed.inherited, 0)} {}

std::uint32_t Setting::of(const Item& item, std::uint32_t source) const {
  return static_cast<std::uint32_t>(combined({inherited_, item.setting, source}));
}

std::uint32_t seconds_of(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(seconds, 0, std::numeric_limits<std::uint32_t>::max()));
}

std::vector<Candidate> distinct_items(const ParsedFeed& feed, const Seen& before) {
  std::vector<Candidate> candidates;
  std::unordered_map<std::uint64_t, std::uint64_t> first_id_with_content;
  std::unordered_set<std::uint64_t> met;
  bool has_twins = false;
  for (std::size_t index = 0; index < feed.items.size(); ++index) {
    const auto& item = feed.items[index];
    const auto candidate = item.stands_for ? candidate_for(before.entries[*item.stands_for], index)
                                           : candidate_for(item, index);
    const auto id = candidate.fingerprint.id;
    const auto content = candidate.content;
    if (met.insert(combined({id, content})).second) candidates.push_back(candidate);
    has_twins |= first_id_with_content.try_emplace(content, id).first->second != id;
  }
  if (has_twins) drop_twins(candidates, before);
  return candidates;
}

bool is_bare(const Fingerprint& print) {
  return print.id == 0 && print.link == 0 && print.title == 0 && print.body == 0;
}

void complete(Fingerprint& print, const Item& item) {
  if (item.stands_for) return;
  print.path = hash_of_path(item.url);
  auto stem = item.url;
  std::erase_if(stem, is_digit);
  print.stem = static_cast<std::uint32_t>(hash_of_link(stem));

  std::string words;
  append_words(words, item.content.text.empty() ? item.summary.text : item.content.text);
  for (const auto& file : item.enclosures) words += file_name_in(file.url);
  static constexpr ByteSet in_words{
      [](char letter) { return !is_ascii(letter) || is_letter(letter) || is_digit(letter); }};
  in_words.filter(words);
  print.words = words.empty() ? print.body : short_hash_of(words);
  if (!is_bare(print)) return;
  // A lone picture's address stands for its words and its link. Its query may be a signature, or
  // may name the picture, so it is left out only where a time of day tells pictures apart.
  print.words = static_cast<std::uint32_t>(hash_of_link(item.image_url));
  const bool timed = print.date != 0 && item.has_time_of_day;
  print.stem = timed ? static_cast<std::uint32_t>(hash_of_file(item.image_url)) : print.words;
}

}  // namespace serene
