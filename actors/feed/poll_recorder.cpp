#include "actors/feed/poll_recorder.hpp"

#include <spdlog/spdlog.h>

#include "actors/feed/documents.hpp"
#include "actors/feed/private_fetch.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/runtime/parsing.hpp"
#include "storage/entry_rows.hpp"
#include "storage/seen_lists.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// A handover of the shard waits while this lives.
std::shared_ptr<void> count_as_unstored(const std::shared_ptr<Context>& node, Shard shard) {
  ++node->ownership.unstored(shard);
  return {nullptr, [node, shard](void*) { --node->ownership.unstored(shard); }};
}

std::map<std::string, std::string> stored_revisions(const Store& store, const Url& url) {
  std::map<std::string, std::string> revisions;
  const auto shard = home_of(url);
  store.scan(key_of(shard, Table::entry, joined(url.text(), "")),
             [&](std::string_view key, auto /*row*/) {
               if (const auto entry = entry_rows::read(store.disk(), shard, name_in(key)))
                 revisions[entry->key] = entry->revision;
               return true;
             });
  return revisions;
}

ParseJob parse_job_for(const Context& node, const Url& url, const FeedRecord& feed,
                       const Subscription& subscription, const Outcome& outcome) {
  ParseJob job{.url = base_url_of(outcome),
               .seen = seen_lists::read(node.store.disk(), home_of(url), url.text()),
               .poll = {node.now(), last_success_of(feed), feed.polls + 1},
               .is_first = !feed.body_hash,
               .news_after = feed.news_after,
               .rebuilt = feed.rebuilt,
               .with_document = subscription.is_mirrored()};
  if (lacks_entries(feed, subscription)) {
    const auto seen = load_seen(node.store, url);
    job.seen = encode(Seen{.known_ids = seen.known_ids, .known_until = seen.known_until});
    job.is_first = true;
  }
  if (feed.half_stored) job.stored = stored_revisions(node.store, url);
  return job;
}

}  // namespace

Task<Result<Nothing>> PollRecorder::record_poll(Outcome&& outcome) {
  return record({std::move(outcome), false, {}, {self_.node().store, url_}, unsubscriptions_});
}

Task<Result<Nothing>> PollRecorder::record_first_add(Outcome outcome,
                                                     std::optional<Subscription> subscription) {
  return record({std::move(outcome),
                 true,
                 std::move(subscription),
                 {self_.node().store, url_},
                 unsubscriptions_});
}

Task<Result<Nothing>> PollRecorder::record(Response response) {
  const auto unstored = count_as_unstored(self_.shared_node(), home_of(url_));
  const auto turn = co_await recording_.acquire();
  auto job = plan_reading(response);
  if (!job) co_return fail_with(response, job.error());
  if (!*job) co_return finish(response, std::nullopt, Change{home_of(url_)});
  co_return co_await read_document(response, std::move(**job));
}

// Gives nothing if the response has nothing new.
Result<std::optional<ParseJob>> PollRecorder::plan_reading(Response& response) const {
  const auto& node = self_.node();
  const auto known = load_feed(node.store, url_).value_or(FeedRecord{});
  auto subscription = load_subscription(node.store, url_).value_or(Subscription{});
  if (response.subscription) subscription.mirror_only = false;
  const auto& outcome = response.outcome;
  // A first add is not conditional.
  const auto changed = has_new_document(outcome, response.first_add ? FeedRecord{} : known,
                                        node.now(), node.environment.clock.wall());
  if (!changed) return fail(changed.error());
  const bool is_needed =
      *changed || (outcome.status() != 304 &&
                   must_be_had_whole(node.store, node.settings().mirror, known, subscription));
  if (!is_needed) return std::nullopt;
  response.polls_before = known.polls;
  if (node.settings().fetch.pages) response.entries.want(EntryWriter::Wanted::entries_and_images);
  if (subscription.mirror_only) response.entries.want(EntryWriter::Wanted::dates);
  return parse_job_for(node, url_, known, subscription, outcome);
}

Task<Result<Nothing>> PollRecorder::read_document(Response& response, ParseJob job) {
  auto& outcome = response.outcome;
  const auto body_hash = stable_hash(outcome.response->body);
  Parsing<FeedPart> parsing{self_, std::move(job), *outcome.response};
  while (true) {
    auto part = co_await parsing.next_part();
    if (is_private_name(url_)) remove_secret(part, outcome.secret);
    if (!part) co_return fail_with(response, part.error());
    if (const auto subscription = std::exchange(response.subscription, {})) {
      const auto added = co_await self_.ask(
          ChangeSubscriptions{home_of(url_), {.added = {{url_, *subscription}}}});
      if (!added) co_return fail(added.error());
    }
    if (response.unsubscriptions != unsubscriptions_) co_return Nothing{};
    const bool last = part->summary.has_value();
    if (auto stored = store(response, std::move(*part), body_hash); !stored || last)
      co_return stored;
  }
}

Result<Nothing> PollRecorder::store(Response& response, FeedPart part, std::uint64_t body_hash) {
  auto& entries = response.entries;
  auto summary = part.summary;
  try {
    const bool is_contradicted = summary && entries.is_contradicted(part, response.polls_before);
    auto change = entries.write_for(std::move(part), self_.now());
    if (!summary)
      return self_.node().store.write(std::move(change)).map([](bool) { return Nothing{}; });
    return finish(response,
                  NewDocument{std::move(*summary), body_hash, entries.new_dates(),
                              entries.announced(), entries.leaves_out(), is_contradicted},
                  std::move(change));
  } catch (const std::bad_alloc&) {
    return fail(ErrorCode::out_of_memory, "this node ran out of memory");
  }
}

Result<Nothing> PollRecorder::fail_with(const Response& response, const Error& error) {
  if (response.subscription || is_our_fault(error.code)) return fail(error);
  return finish(response, fail(error), Change{home_of(url_)});
}

Result<Nothing> PollRecorder::finish(const Response& response, const Reading& reading,
                                     Change change) {
  auto& node = self_.node();
  const auto before = load_feed(node.store, url_);
  if (!before || response.unsubscriptions != unsubscriptions_) return Nothing{};
  conclude({node.store, node.settings(), url_, response.outcome, reading, response.first_add,
            node.now(), node.environment.clock.wall(), node.self.name},
           *before, change);
  if (const auto written = node.store.write(std::move(change)); !written)
    return fail(written.error());

  auto& counters = node.counters;
  counters.entries += response.entries.leaves_out() ? 0 : response.entries.announced();
  counters.not_modified += reading && response.outcome.status() == 304 ? 1 : 0;
  counters.errors += reading ? 0 : 1;
  ++counters.polls;
  // A parser names the code, and may have been subverted.
  if (!reading)
    ++counters.errors_by_code.at(static_cast<std::size_t>(reading.error().code) %
                                 counters.errors_by_code.size());
  for (const auto date : response.entries.dates_of_news())
    counters.entry_delay.add(std::max(node.now() - date, 0ms));
  if (!reading) {
    spdlog::info("poll_failed feed={} code={} error={}", in_quotes(url_.text()),
                 name_of(reading.error().code), in_quotes(reading.error().message));
  }
  // A first add that fails this late has subscribed the feed, which now shows the error.
  return Nothing{};
}

}  // namespace serene
