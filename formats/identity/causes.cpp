#include "formats/identity/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace serene {

CauseOfNew::CauseOfNew(const Seen& before, std::span<const std::size_t> related)
    : any_known_{!before.entries.empty()} {
  for (const auto index : related) {
    const auto& entry = before.entries[index];
    ids_.push_back(entry.fingerprint.id);
    links_.push_back(entry.fingerprint.link);
    titles_.push_back(entry.fingerprint.title);
    bodies_.push_back(entry.fingerprint.body);
  }
  std::ranges::sort(ids_);
  for (auto* hashes : {&links_, &titles_, &bodies_}) std::ranges::sort(*hashes);
}

std::string CauseOfNew::operator()(const Fingerprint& item) const {
  if (!any_known_) return "no entry of the feed was known";
  std::vector<std::string_view> shared;
  if (item.id != 0 && std::ranges::binary_search(ids_, item.id)) shared.emplace_back("GUID");
  if (item.link != 0 && std::ranges::binary_search(links_, item.link)) shared.emplace_back("link");
  if (item.title != 0 && std::ranges::binary_search(titles_, item.title))
    shared.emplace_back("title");
  if (item.body != 0 && std::ranges::binary_search(bodies_, item.body)) shared.emplace_back("text");
  if (shared.empty()) return "no known entry has its GUID, link, title or text";
  return fmt::format("it shares with known entries only its {}", fmt::join(shared, ", "));
}

std::string cause_of_update(const Fingerprint& now, const Fingerprint& then) {
  std::vector<std::string_view> changed;
  if (now.link != then.link) changed.emplace_back("link");
  if (now.title != then.title) changed.emplace_back("title");
  if (now.body != then.body) changed.emplace_back("text or enclosures");
  if (changed.empty()) changed.emplace_back("authors, image, tags, chapters or transcripts");
  return fmt::format("a change of its {}", fmt::join(changed, ", "));
}

}  // namespace serene
