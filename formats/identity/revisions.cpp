#include "formats/identity/revisions.hpp"

#include "formats/identity/hashes.hpp"

namespace serene {
namespace {

std::uint64_t first_rule(const Item& item) {
  return combined({hash_of_link(item.url), hash_of(item.title.text), hash_of_body(item),
                   hash_of(item.author), hash_of_file(item.image_url)});
}

// Whether markup ends in the URL of a picture or a recording.
bool ends_in_media_url(std::string_view html) {
  const auto extension = html.substr(html.rfind('.') + 1, 5);
  if (is_one_of(lower_case(extension),
                {"jpg", "jpeg", "png", "gif", "webp", "avif", "svg", "mp3", "mp4"}))
    return true;
  const auto tag = html.substr(html.find_last_of("<>") + 1);
  return tag.starts_with("img") || tag.starts_with("source") || tag.starts_with("video") ||
         tag.starts_with("audio");
}

std::uint64_t hash_without_media_queries(std::string_view html) {
  std::uint64_t hash = 0;
  while (!html.empty()) {
    const auto piece = take_through(html, "?");
    hash = combined({hash, hash_of(piece)});
    if (html.empty() || !ends_in_media_url(piece)) continue;
    take_while(html,
               [](char letter) { return !is_space(letter) && !is_quote(letter) && letter != '>'; });
  }
  return hash;
}

// Leaves out the queries of the link and of media in the text, which publishers sign.
std::uint64_t second_rule(const Item& item) {
  auto hash = combined({hash_of_page(item.url), hash_of(item.title.text),
                        hash_without_media_queries(item.summary.text),
                        hash_without_media_queries(item.content.text), hash_of(item.author),
                        hash_of_file(item.image_url)});
  for (const auto& file : item.enclosures) hash = combined({hash, hash_of_file(file.url)});
  // Some publishers shuffle these, so their order does not count.
  for (const auto& tag : item.tags) hash += hash_of(tag);
  for (const auto& author : item.authors) hash += hash_of(author.name);
  if (!item.podcast) return hash;
  // Chapters and transcripts often follow an episode by hours.
  for (const auto& transcript : item.podcast->transcripts) hash += hash_of_file(transcript.url);
  return hash + hash_of_file(item.podcast->chapters_url);
}

}  // namespace

std::string old_revision_of(const Item& item, std::uint32_t version) {
  return in_hex(version == 1 ? first_rule(item) : second_rule(item));
}

bool is_edited_by_its_own_rule(const SeenEntry& entry, const Fingerprint& print, const Item& item) {
  const auto& then = entry.fingerprint;
  const bool is_rewritten = print.title != then.title || print.body != then.body;
  const bool has_moved = then.page == 0 ? print.link != then.link : print.page != then.page;
  // A link that changes twice in a row has a token in its path.
  if (entry.revision_version == 2 && entry.corrected && has_moved) return is_rewritten;
  switch (entry.revision_version) {
    case 1:
      return !item.misread_by_first_release && entry.revision != old_revision_of(item, 1);
    case 2:
      return entry.revision != old_revision_of(item, 2);
    default:
      return is_rewritten || has_moved;
  }
}

}  // namespace serene
