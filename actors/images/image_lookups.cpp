#include "actors/images/image_lookups.hpp"

#include <algorithm>
#include <set>

#include "util/url.hpp"

namespace serene {
namespace {

// Room for both rounds of a page's tries, with the longest rest, behind a long Crawl-delay.
constexpr Duration lookup_lifetime = 30 * one_day;

}  // namespace

void keep_newest(std::vector<EntryWithoutImage>& entries) {
  // Many entries may link to one page.
  constexpr std::size_t most = 10 * promised::pages_per_poll;
  std::ranges::stable_sort(entries, std::greater{}, &EntryWithoutImage::date);
  entries.resize(std::min(entries.size(), most));
}

void schedule_image_lookups(Change& change, const std::string& feed_url,
                            std::vector<EntryWithoutImage> entries, Time now) {
  keep_newest(entries);
  std::set<std::string> pages;
  for (const auto& entry : entries) {
    const auto page = Url::parse(entry.url);
    if (!page) continue;
    if (pages.size() >= promised::pages_per_poll && !pages.contains(page->text())) continue;
    pages.insert(page->text());
    const auto name = joined(page->text(), joined(feed_url, entry.key));
    change.put(Table::image_lookup, name,
               ImageLookup{page->text(), feed_url, entry.key, now + lookup_lifetime});
    // All are due already, the newest entry's first.
    const auto due = now - Duration{promised::pages_per_poll - pages.size()};
    change.schedule({change.shard, JobKind::image, page->host(), due, name});
  }
}

bool has_image_lookup(const Store& store, Shard shard, const std::string& page_url) {
  bool found = false;
  store.scan(key_of(shard, Table::image_lookup, joined(page_url, "")), [&](auto, auto) {
    found = true;
    return false;
  });
  return found;
}

}  // namespace serene
