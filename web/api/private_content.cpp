#include "web/api/private_content.hpp"

#include "messages/commands/events.hpp"
#include "model/private_name.hpp"

namespace serene {
namespace {

// These name what stays, so a new member is hidden until it is added here.

void conceal(view::Feed& feed) {
  if (!is_private_name(feed.url)) return;
  view::Feed state{.url = feed.url,
                   .fetch_url = feed.fetch_url,
                   .status = feed.status,
                   .node = feed.node,
                   .failures = feed.failures,
                   .last_poll_at = feed.last_poll_at,
                   .next_poll_at = feed.next_poll_at,
                   .next_poll_reason = feed.next_poll_reason,
                   .interval_seconds = feed.interval_seconds,
                   .min_interval = feed.min_interval,
                   .max_interval = feed.max_interval,
                   .priority = feed.priority,
                   .warnings = feed.warnings,
                   .private_ = true,
                   .waiting_for = feed.waiting_for};
  if (const auto& error = feed.last_error)
    state.last_error = {
        .code = error->code, .message = error->message, .http_status = error->http_status};
  feed = std::move(state);
}

void conceal(view::ExportedFeed& feed) {
  if (!is_private_name(feed.url)) return;
  feed = {.url = feed.url,
          .min_interval = feed.min_interval,
          .max_interval = feed.max_interval,
          .priority = feed.priority,
          .next_poll_at = feed.next_poll_at};
}

void conceal(view::ExplainedFeed& explained) {
  conceal(explained.feed);
}

template <class C>
Result<std::string> concealed(const Execute& execute, const Command& command) {
  return execute(command).map([](const std::string& encoded) {
    auto reply = decode<ReplyTo<C>>(encoded);
    for (auto& row : reply.rows) conceal(row);
    return encode(reply);
  });
}

bool is_private_content(const Event& event) {
  return event.type != Event::Type::feed &&
         Url::parse(event.feed_url).map(is_private_name).value_or(false);
}

// Reads on past a page of which nothing is left, since an empty one means the end of the log.
std::string public_events(const Execute& execute, ReadEvents request) {
  while (true) {
    auto page = run(execute, request);
    if (std::erase_if(page.rows, is_private_content) > 0 && page.rows.empty()) {
      request.after = page.cursor;
      continue;
    }
    for (auto& event : page.rows) {
      if (event.feed.empty()) continue;
      auto feed = decode<view::Feed>(event.feed);
      conceal(feed);
      event.feed = encode(feed);
    }
    return encode(page);
  }
}

}  // namespace

Execute without_private_content(Execute execute) {
  return [execute = std::move(execute)](const Command& command) -> Result<std::string> {
    const auto& name = command.name;
    if (name == ListFeeds::command) return concealed<ListFeeds>(execute, command);
    if (name == ExplainFeed::command) return concealed<ExplainFeed>(execute, command);
    if (name == ExportFeeds::command) return concealed<ExportFeeds>(execute, command);
    if (name == ReadEvents::command)
      return attempt([&] { return public_events(execute, decode<ReadEvents>(command.request)); });
    return execute(command);
  };
}

}  // namespace serene
