#include "actors/feed/poll_recorder.hpp"

#include <spdlog/spdlog.h>

#include "actors/feed/entry_writer.hpp"
#include "actors/feed/private_fetch.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/runtime/parsing.hpp"
#include "base/text.hpp"
#include "storage/entry_rows.hpp"
#include "storage/seen_lists.hpp"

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
                       const Outcome& outcome) {
  ParseJob job{.url = base_url_of(outcome),
               .seen = seen_lists::read(node.store.disk(), home_of(url), url.text()),
               .now = node.now(),
               .is_first = !feed.body_hash,
               .news_after = feed.news_after,
               .rebuilt = feed.rebuilt};
  if (feed.half_stored) job.stored = stored_revisions(node.store, url);
  return job;
}

}  // namespace

struct PollRecorder::Response {
  Outcome outcome;
  Then<Nothing> then;
  Prepare prepare;  // until it has run
  bool first_add = false;
  EntryWriter entries;
  std::uint64_t body_hash = 0;
  std::uint64_t unsubscriptions = 0;  // when it arrived
  std::shared_ptr<void> unstored;
};

void PollRecorder::record_poll(Outcome outcome, Then<Nothing> then) {
  enqueue({std::move(outcome), std::move(then), {}, false, {self_.node().store, url_}});
}

void PollRecorder::record_first_add(Outcome outcome, Prepare subscribe, Then<Nothing> then) {
  enqueue({std::move(outcome),
           std::move(then),
           std::move(subscribe),
           true,
           {self_.node().store, url_}});
}

void PollRecorder::when_idle(std::function<void()> step) {
  busy_ ? waiting_.push_back(std::move(step)) : step();
}

void PollRecorder::enqueue(Response response) {
  response.unsubscriptions = unsubscriptions_;
  response.unstored = count_as_unstored(self_.shared_node(), home_of(url_));
  when_idle([this, queued = std::make_shared<Response>(std::move(response))] { begin(queued); });
}

void PollRecorder::begin(const std::shared_ptr<Response>& response) {
  busy_ = true;
  const auto& node = self_.node();
  auto& outcome = response->outcome;
  const auto known = load_feed(node.store, url_).value_or(FeedRecord{});
  // A first add is not conditional.
  const auto changed = has_new_document(outcome, response->first_add ? FeedRecord{} : known,
                                        node.now(), node.environment.clock.wall());
  if (!changed) return fail_with(*response, changed.error());
  if (!*changed) return record(*response, std::nullopt, Change{home_of(url_)});

  response->body_hash = stable_hash(outcome.response->body);
  parse<FeedPart>(self_, parse_job_for(node, url_, known, outcome), *outcome.response,
                  std::bind_front(&PollRecorder::take, this, response));
}

void PollRecorder::take(const std::shared_ptr<Response>& response, Result<FeedPart> part,
                        const std::function<void()>& read_on) {
  if (is_private_name(url_)) remove_secret(part, response->outcome.secret);
  if (!part) return fail_with(*response, part.error());
  if (!response->prepare) return store(*response, std::move(*part), read_on);
  std::exchange(response->prepare, {})([this, response, first = std::move(*part),
                                        read_on](Result<Nothing> prepared) mutable {
    prepared ? store(*response, std::move(first), read_on) : finish(*response, std::move(prepared));
  });
}

void PollRecorder::store(Response& response, FeedPart part, const std::function<void()>& read_on) {
  if (response.unsubscriptions != unsubscriptions_) return finish(response, Nothing{});
  auto& entries = response.entries;
  auto summary = part.summary;
  try {
    auto change = entries.write_for(std::move(part), self_.now());
    if (summary) {
      return record(response,
                    NewDocument{std::move(*summary), response.body_hash, entries.new_dates(),
                                entries.announced()},
                    std::move(change));
    }
    if (const auto written = self_.node().store.write(std::move(change)); !written) {
      return finish(response, fail(written.error()));
    }
  } catch (const std::bad_alloc&) {
    return finish(response, fail(ErrorCode::out_of_memory, "this node ran out of memory"));
  }
  read_on();
}

void PollRecorder::fail_with(Response& response, const Error& error) {
  if (response.prepare || is_our_fault(error.code)) return finish(response, fail(error));
  record(response, fail(error), Change{home_of(url_)});
}

void PollRecorder::record(Response& response, const Reading& reading, Change change) {
  auto& node = self_.node();
  const auto before = load_feed(node.store, url_);
  if (!before || response.unsubscriptions != unsubscriptions_) return finish(response, Nothing{});
  conclude({node.store, node.settings(), url_, response.outcome, reading, response.first_add,
            node.now(), node.environment.clock.wall(), node.self.name},
           *before, change);
  if (const auto written = node.store.write(std::move(change)); !written)
    return finish(response, fail(written.error()));

  auto& counters = node.counters;
  counters.entries += response.entries.announced();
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
  finish(response, Nothing{});
}

void PollRecorder::finish(Response& response, Result<Nothing> result) {
  response.unstored.reset();
  busy_ = false;
  response.then(std::move(result));
  while (!busy_ && !waiting_.empty()) {
    const auto step = std::move(waiting_.front());
    waiting_.pop_front();
    step();
  }
}

}  // namespace serene
