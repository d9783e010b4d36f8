#include "actors/feed/documents.hpp"

#include <spdlog/spdlog.h>

#include "actors/host/host_name.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// A node's share follows its shards, so that a takeover brings the room for what it brings.
bool has_room(const Store& store, const MirrorSettings& settings, std::int64_t more_bytes) {
  if (more_bytes <= 0) return true;
  std::uint64_t shards = 0;
  std::uint64_t bytes = more_bytes;
  for (const Shard shard : all_shards()) {
    if (!store.open_epoch(shard)) continue;
    ++shards;
    bytes += store.head(shard).document_bytes;
  }
  return bytes * shard_count / std::max<std::uint64_t>(shards, 1) <= settings.disk_budget;
}

std::int64_t bytes_kept(const FeedRecord& feed) {
  return feed.document && feed.document->kept ? feed.document->bytes : 0;
}

}  // namespace

bool must_be_had_whole(const Store& store, const MirrorSettings& settings, const FeedRecord& feed,
                       const Subscription& subscription) {
  const auto& note = feed.document;
  return lacks_entries(feed, subscription) ||
         (subscription.is_mirrored() &&
          (!note || (!note->kept && has_room(store, settings, note->bytes))));
}

std::optional<MirroredDocument> load_document(const Store& store, const Url& url) {
  return store.read<MirroredDocument>(home_of(url), Table::document, url.text());
}

void keep_document(Change& change, const Store& store, const MirrorSettings& settings,
                   const Url& url, FeedRecord& feed, const MirroredDocument& document, Time now) {
  if (bytes_kept(feed) > 0 && feed.document->digest == document.digest) return;
  const auto bytes = std::ssize(document.compressed);
  const bool fits = has_room(store, settings, bytes - bytes_kept(feed));
  // Last-Modified has whole seconds, and must tell each version from the one before.
  const auto changed_at = feed.document ? std::max(now, feed.document->changed_at + 1s) : now;
  drop_document(change, url, feed);
  feed.document = {document.digest, bytes, document.size, changed_at, fits};
  if (!fits) {
    spdlog::error("mirror_full feed={} bytes={}", in_quotes(url.text()), bytes);
    return;
  }
  change.put(Table::document, url.text(), document);
  change.document_bytes_added += bytes;
}

void drop_document(Change& change, const Url& url, FeedRecord& feed) {
  if (bytes_kept(feed) > 0) change.erase(Table::document, url.text());
  change.document_bytes_added -= bytes_kept(feed);
  feed.document.reset();
}

}  // namespace serene
