#include "formats/feed/limits.hpp"

#include "formats/identity/hashes.hpp"

namespace serene {
namespace {

constexpr std::size_t longest_id = 8192;
constexpr std::size_t longest_name = 1000;
constexpr std::size_t longest_media_type = 255;

struct Limiter {
  void cut(std::string& text, std::size_t bytes) {
    if (text.size() <= bytes) return;
    text = std::string{cut_to(text, bytes)};
    applied = true;
  }

  void drop(std::string& text, std::size_t bytes) {
    if (text.size() > bytes) cut(text, 0);
  }

  // For enclosures and transcripts.
  void drop_among(auto& files) {
    for (auto& file : files) drop(file.type, longest_media_type);
    applied |=
        std::erase_if(files, [](const auto& file) { return file.url.size() > longest_link; }) > 0;
  }

  bool applied = false;
};

}  // namespace

std::string_view cut_to(std::string_view text, std::size_t bytes) {
  auto end = std::min(text.size(), bytes);
  while (end > 0 && end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80)
    --end;
  return trimmed(text.substr(0, end));
}

std::string id_within_limit(std::string_view id) {
  if (id.size() <= longest_id) return std::string{id};
  const auto mark = "#" + in_hex(hash_of_link(id));
  return std::string{cut_to(id, longest_id - mark.size())} + mark;
}

bool apply_limits(Entry& entry) {
  Limiter limiter{entry.id.size() > longest_id};
  if (limiter.applied) entry.id = id_within_limit(entry.id);
  limiter.cut(entry.title, longest_title);
  limiter.cut(entry.author, longest_name);
  for (auto& tag : entry.tags) limiter.cut(tag, longest_name);
  for (auto& author : entry.authors) {
    limiter.cut(author.name, longest_name);
    limiter.drop(author.url, longest_link);
  }
  for (auto* link : {&entry.url, &entry.image_url, &entry.comments_url, &entry.external_url})
    limiter.drop(*link, longest_link);
  limiter.drop_among(entry.enclosures);
  if (entry.podcast) {
    limiter.drop(entry.podcast->chapters_url, longest_link);
    limiter.drop_among(entry.podcast->transcripts);
  }
  return limiter.applied;
}

bool apply_limits(ParsedFeed& feed) {
  Limiter limiter;
  limiter.cut(feed.title, longest_title);
  limiter.drop(feed.site_url, longest_link);
  limiter.drop(feed.icon_url, longest_link);
  limiter.drop(feed.details.image_url, longest_link);
  return limiter.applied;
}

}  // namespace serene
