#include <fmt/core.h>

#include "actors/commands/routing.hpp"
#include "actors/feed/documents.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/subscriptions/mirror_uses.hpp"
#include "formats/http/headers.hpp"
#include "messages/commands/mirror.hpp"
#include "net/signing/sealing.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using State = MirroredFeed::State;

Failure is_private() {
  return {ErrorCode::forbidden, "a private feed is never mirrored; give the reader its own URL"};
}

// Throws Failure with the publisher's error, unless that is one which readers are spared.
void require_health(const FeedRecord& feed, Time now) {
  if (const auto due = feed.next_poll_at; due && now >= *due + mirror_patience) {
    throw Failure{
        ErrorCode::unavailable,
        fmt::format("the feed has been due since {}; `serenebot feed` says what it waits for",
                    to_rfc3339(*due))};
  }
  if (!feed.last_error) return;
  auto error = *feed.last_error;
  const auto since = feed.failing_since.value_or(now);
  const bool may_wait =
      feed.document || is_throttling(error.http_status) || is_our_fault(error.code);
  const bool is_gone = feed.status == FeedStatus::gone;
  if (may_wait && !is_gone && now < since + mirror_patience) return;
  error.message += fmt::format("; the feed has failed since {}", to_rfc3339(since));
  // It would pass for a takeover, and be asked again.
  if (is_our_fault(error.code)) error.code = ErrorCode::unavailable;
  throw Failure{std::move(error)};
}

ReplyTo<ReadMirror> serve_read(const Call<ReadMirror>& call) {
  const auto& [url, whole] = call.request;
  auto& store = call.node().store;
  const auto now = call.self.now();
  const auto feed = load_feed(store, url);
  if (!feed || !load_subscription(store, url).value_or(Subscription{}).is_mirrored())
    return call.reply_with({State::unknown});
  note_asked_for(store, url, now);
  const bool is_due = feed->next_poll_at.value_or(end_of_time) <= now;
  require_health(*feed, now);
  if (!feed->document) return call.reply_with({is_due ? State::due : State::waiting, feed->title});
  if (!feed->document->kept) {
    throw Failure{ErrorCode::too_large,
                  "the mirror has no room for the feed; raise [mirror] disk_budget"};
  }
  const auto document = whole ? load_document(store, url)
                              : MirroredDocument{feed->document->digest, feed->document->size};
  if (!document) return call.reply_with({State::due, feed->title});
  return call.reply_with({State::kept, feed->title, feed->document->changed_at, *document});
}

struct CountMirrored {
  static constexpr std::string_view command = "count mirrored";
  using Row = std::int64_t;
  std::string token;
  SERENE_FIELDS(token)
};

ReplyTo<CountMirrored> serve_count(const Call<CountMirrored>& call) {
  std::int64_t count = 0;
  for (const Shard shard : call.shards)
    count += feeds_mirrored_by(call.node().store, shard, call.request.token);
  return call.reply_with(count);
}

Task<EncodedReply> route_add(const Call<AddToMirror>& call) {
  const auto& [url, token] = call.request;
  if (is_private_name(url)) throw is_private();
  const auto counts = co_await ask_owners(call, CountMirrored{token}, all_shards(), Unserved::skip);
  std::int64_t count = 0;
  for (const auto& part : counts.parts) count += part.rows.at(0);
  if (const auto limit = call.node().settings().mirror.feeds_per_token;
      std::cmp_greater_equal(count, limit)) {
    throw Failure{ErrorCode::forbidden,
                  fmt::format("the token {} has brought {} feeds into the mirror, which is its "
                              "limit; raise [mirror] feeds_per_token",
                              in_quotes(token), limit)};
  }
  co_return co_await to_url_owner(call);
}

// The mirror would show its URL to every token.
bool is_secret_url(const Context& node, const Url& url) {
  std::optional<SealingKey> key;
  bool found = false;
  const auto names = key_of(home_of(url), Table::subscription, url.origin().append(private_path));
  node.store.scan(names, [&](std::string_view /*name*/, std::string_view row) {
    if (!key) key = value_or_throw(load_sealing_key(node.settings().secrets));
    const auto secret = key->open(decode<Subscription>(row).sealed);
    found = secret && secret->url_is_secret && secret->url == url;
    return !found;
  });
  return found;
}

Task<ReplyTo<AddToMirror>> serve_add(const Call<AddToMirror>& call) {
  const auto& [url, token] = call.request;
  if (is_secret_url(call.node(), url)) throw is_private();
  const Subscription wanted{.mirrored_by = token, .mirror_only = true};
  co_await call.ask(ChangeSubscriptions{home_of(url), {.added = {{url, wanted}}}});
  co_return {};
}

}  // namespace

CommandHandlers mirror_commands() {
  return {handler<ReadMirror>(to_url_owner<ReadMirror>, serve_read),
          handler<CountMirrored>(nullptr, serve_count), handler<AddToMirror>(route_add, serve_add)};
}

}  // namespace serene
