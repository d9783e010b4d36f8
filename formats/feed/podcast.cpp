#include "formats/feed/podcast.hpp"

#include <cmath>

#include "formats/feed/details.hpp"
#include "formats/feed/limits.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_transcripts = 100;
constexpr std::size_t most_chapters = 500;
constexpr std::size_t longest_chapter_title = 500;

// Normal play time, as in "1:02:03.500".
std::optional<double> start_in(std::string_view text) {
  const auto whole = take_through(text, ".");
  const bool is_zero = !whole.empty() && whole.find_first_not_of("0:") == std::string_view::npos;
  const auto seconds = is_zero ? 0 : duration_in(whole);
  if (!seconds) return std::nullopt;
  const auto fraction = text.substr(0, 3);
  return static_cast<double>(*seconds) +
         static_cast<double>(whole_number(fraction).value_or(0)) / std::pow(10, fraction.size());
}

std::vector<Chapter> chapters_in(const XmlElement& list) {
  std::vector<Chapter> chapters;
  for (const auto& each : list.children) {
    const auto start = start_in(each.attribute("start"));
    if (each.name != "psc:chapter" || !start || chapters.size() == most_chapters) continue;
    chapters.push_back(
        {*start, on_one_line(cut_to(each.attribute("title"), longest_chapter_title))});
  }
  return chapters;
}

}  // namespace

std::optional<Podcast> read_podcast(const XmlElement& item, const BaseUrl& feed_url) {
  const auto number_in = [&item](Names names) {
    return whole_number(trimmed(first_filled(item, names).text));
  };
  Podcast podcast{duration_in(item.text_of("itunes:duration")),
                  number_in({"itunes:episode", "podcast:episode"}),
                  number_in({"itunes:season", "podcast:season"}), explicitness_of(item),
                  link_at(item.child("podcast:chapters"), {"url", "href"}, feed_url)};
  for (const auto& child : item.children) {
    if (child.name != "podcast:transcript" || podcast.transcripts.size() == most_transcripts)
      continue;
    Transcript transcript{link_at(child, {"url"}, feed_url), lower_case(child.attribute("type")),
                          language_tag(child.attribute("language"))};
    if (!transcript.url.empty()) podcast.transcripts.push_back(std::move(transcript));
  }
  podcast.chapters = chapters_in(item.child("psc:chapters"));
  const bool says_anything = podcast.duration_seconds || podcast.episode || podcast.season ||
                             podcast.explicit_.has_value() || !podcast.chapters_url.empty() ||
                             !podcast.transcripts.empty() || !podcast.chapters.empty();
  return says_anything ? std::optional{std::move(podcast)} : std::nullopt;
}

std::optional<bool> explicitness_of(const XmlElement& parent) {
  const auto word = lower_case(parent.text_of("itunes:explicit"));
  if (is_one_of(word, {"true", "yes", "explicit"})) return true;
  return is_one_of(word, {"false", "no", "clean"}) ? std::optional{false} : std::nullopt;
}

std::optional<std::uint64_t> duration_in(std::string_view text) {
  constexpr std::uint64_t largest_part = 1'000'000'000;
  auto rest = take_through(text, ".");
  std::uint64_t seconds = 0;
  for (int parts = 0; !rest.empty(); ++parts) {
    const auto part = whole_number(take_through(rest, ":"));
    if (!part || *part > largest_part || parts == 3) return std::nullopt;
    seconds = seconds * 60 + *part;
  }
  return seconds > 0 ? std::optional{seconds} : std::nullopt;
}

}  // namespace serene
