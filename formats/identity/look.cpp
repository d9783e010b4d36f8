#include "formats/identity/look.hpp"

#include <array>
#include <map>

#include "formats/html/allow_list.hpp"
#include "formats/identity/hashes.hpp"
#include "formats/text/byte_set.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/markup.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

std::string_view without_query(std::string_view url) {
  if (!take(url, "https://")) take(url, "http://");
  return url.starts_with("magnet:") ? url : url.substr(0, url.find_first_of("?#"));
}

// Leaves out what only tracks a click and, of a picture, what only defeats a cache.
std::string query_of(std::string_view url, bool is_picture = false) {
  auto rest = url.substr(std::min(url.find_first_of("?#"), url.size()));
  take(rest, "?");
  std::string query;
  while (!rest.empty()) {
    auto parameter = take_through(rest, "&");
    take(parameter, "amp;");
    const auto name = parameter.substr(0, parameter.find('='));
    const bool busts_cache = is_picture && is_one_of(name, {"v", "ver", "version", "cb"});
    if (!name.starts_with("utm_") && !busts_cache) query.append(parameter).append("&");
  }
  return query;
}

// Elements that show alike go by one name, and those that show as nothing by none.
std::string_view style_of_element(std::string_view name) {
  static const std::map<std::string_view, std::string_view> alike{
      {"strong", "b"}, {"em", "i"},     {"cite", "i"},  {"dfn", "i"},   {"var", "i"},
      {"del", "s"},    {"strike", "s"}, {"ins", "u"},   {"tt", "code"}, {"samp", "code"},
      {"span", ""},    {"time", ""},    {"abbr", ""},   {"bdi", ""},    {"wbr", ""},
      {"p", ""},       {"div", ""},     {"figure", ""}, {"tbody", ""},  {"figcaption", ""},
      {"br", ""},      {"a", ""}};
  const auto found = alike.find(name);
  return found == alike.end() ? name : found->second;
}

std::string_view attribute_in(std::string_view tag, std::string_view name_and_quote) {
  take_through(tag, name_and_quote);
  return take_through(tag, "\"");
}

class Look {
 public:
  explicit Look(const Entry& entry) {
    for (const auto* field : {&entry.title, &entry.author}) add_field(*field);
    for (const auto& author : entry.authors) add_unordered(author.name, author.url);
    for (const auto& tag : entry.tags) add_unordered(tag, "");
    add_html(entry.content_html);
    add_field(entry.summary);
    add_picture(entry.image_url);
    for (const auto* link : {&entry.comments_url, &entry.external_url})
      add_link(Aspect::targets, *link);
    for (const auto& file : entry.enclosures) add_link(Aspect::files, file.url);
    if (entry.podcast) add_podcast(*entry.podcast);
    part(Aspect::page) = without_query(entry.url);
    part(Aspect::query) = query_of(entry.url);
    part(Aspect::date) = encode(entry.published ? entry.published : entry.updated);
  }

  std::vector<std::uint32_t> hashes() {
    auto& words = part(Aspect::words) = part(Aspect::text);
    static constexpr ByteSet letters{
        [](char letter) { return !is_ascii(letter) || is_letter(letter); }};
    letters.filter(words);
    words += encode(unordered_);
    part(Aspect::text) += styles_;
    std::vector<std::uint32_t> hashes;
    hashes.reserve(parts_.size());
    for (const auto& each : parts_) hashes.push_back(short_hash_of(each));
    return hashes;
  }

 private:
  struct Open {
    std::uint64_t style = 0;  // a sum, so that the order of nesting does not count
    std::string_view link;
    bool preformatted = false;
  };

  std::string& part(Aspect aspect) { return parts_.at(static_cast<std::size_t>(aspect)); }

  void add_field(std::string_view text) { part(Aspect::text).append(text).append("\n"); }

  // Some publishers shuffle tags and authors.
  void add_unordered(std::string_view name, std::string_view url) {
    unordered_ += combined({hash_of(name), hash_of_link(url)});
  }

  void add_link(Aspect aspect, std::string_view url) {
    part(aspect).append(without_query(url)).append("?").append(query_of(url)).append("\n");
  }

  void add_picture(std::string_view url) {
    part(Aspect::targets).append(without_query(url)).append("\n");
    part(Aspect::signatures) += query_of(url, true);
  }

  void add_podcast(const Podcast& podcast) {
    for (const auto& transcript : podcast.transcripts) add_link(Aspect::files, transcript.url);
    if (!podcast.chapters_url.empty()) add_link(Aspect::files, podcast.chapters_url);
    for (const auto& chapter : podcast.chapters) {
      add_field(chapter.title);
      styles_ += encode(chapter.start_seconds);
    }
    styles_ += encode(podcast.episode) + encode(podcast.season);
  }

  // The sanitiser wrote it, so it is balanced, and its only `<` and `>` are those of tags.
  void add_html(std::string_view html) {
    std::vector<Open> open{{}};
    while (!html.empty()) {
      add_run(take_through(html, "<"), open.back());
      auto tag = take_through(html, ">");
      const bool is_end = take(tag, "/");
      const auto name = tag.substr(0, tag.find(' '));
      if (name.empty()) continue;
      const auto* element = allowed_element(name);
      if (element != nullptr && element->layout == Layout::block) gap_ = '\n';
      if (is_end) {
        if (open.size() > 1) open.pop_back();
        continue;
      }
      add_media(name, tag, open.back());
      if (is_void_element(name)) continue;
      auto inner = open.back();
      // Within <pre>, only a highlighter adds elements.
      if (!inner.preformatted) inner.style += hash_of(style_of_element(name));
      inner.preformatted |= name == "pre";
      if (name == "a") inner.link = attribute_in(tag, " href=\"");
      open.push_back(inner);
    }
    part(Aspect::text) += '\n';
  }

  void add_media(std::string_view name, std::string_view tag, const Open& around) {
    if (!is_one_of(name, {"img", "audio", "video", "source", "iframe"})) return;
    note_surroundings(around);
    const auto source = attribute_in(tag, " src=\"");
    if (name != "img") return add_link(Aspect::files, source);
    add_picture(source);
    styles_.append(attribute_in(tag, " title=\""));
  }

  // White space counts as one space or one break, and only between words.
  void add_run(std::string_view run, const Open& around) {
    auto& text = part(Aspect::text);
    if (run.empty()) return;
    if (!around.preformatted && is_space(run.front()) && gap_ == 0) gap_ = ' ';
    const auto words = around.preformatted ? std::string{run} : on_one_line(run);
    if (words.empty()) return;
    if (gap_ != 0 && !text.ends_with('\n')) text += gap_;
    note_surroundings(around);
    text += words;
    gap_ = !around.preformatted && is_space(run.back()) ? ' ' : '\0';
  }

  // An element with nothing in it is never noted, and neither is a link within the entry.
  void note_surroundings(const Open& around) {
    if (std::exchange(style_, around.style) != around.style)
      styles_ += encode(combined({part(Aspect::text).size(), around.style}));
    const auto before = std::exchange(link_, around.link);
    if (before.data() != link_.data() && before != link_ && !link_.empty() &&
        !link_.starts_with('#'))
      add_link(Aspect::targets, link_);
  }

  std::array<std::string, aspect_count> parts_;
  std::uint64_t unordered_ = 0;
  std::string styles_;
  std::uint64_t style_ = 0;
  std::string_view link_;
  char gap_ = 0;
};

}  // namespace

std::vector<std::uint32_t> look_of(const Entry& entry) {
  return Look{entry}.hashes();
}

}  // namespace serene
