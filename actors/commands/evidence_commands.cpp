#include <cmath>
#include <numeric>

#include "actors/commands/routing.hpp"
#include "actors/commands/shown_feed.hpp"
#include "actors/feed/capture.hpp"
#include "actors/host/host_name.hpp"
#include "messages/commands/evidence.hpp"
#include "polling/forecast.hpp"
#include "polling/week.hpp"

namespace serene {
namespace {

constexpr Duration longest_capture = 30 * one_day;

ReplyTo<CaptureFeed> serve_capture(const Call<CaptureFeed>& call) {
  const auto& [url, duration] = call.request;
  subscribed_feed(call.node(), url);
  if (is_private_name(url))
    throw Failure{ErrorCode::usage,
                  "a private feed's responses may hold its secret, and are never kept"};
  if (duration > longest_capture)
    throw Failure{ErrorCode::usage, "a capture lasts at most " + describe(longest_capture)};
  const auto until = call.self.now() + duration;
  value_or_throw(capture_until(call.node().store, url, until));
  return call.reply_with({url, until});
}

ReplyTo<ListResponses> serve_responses(const Call<ListResponses>& call) {
  const auto& url = call.request.url;
  subscribed_feed(call.node(), url);
  auto capture = call.node().store.read<CaptureRecord>(home_of(url), Table::capture, url.text());
  if (!capture) return {.warnings = {"the feed is not being captured; `capture` starts that"}};
  return {std::move(capture->responses)};
}

ReplyTo<ForecastFeed> serve_forecast(const Call<ForecastFeed>& call) {
  constexpr Time a_monday = std::chrono::sys_days{std::chrono::year{2024} / 1 / 1};
  constexpr auto slots_per_hour = 1h / Slots{1};
  const auto history = subscribed_feed(call.node(), call.request.url).history;
  const double daily = history.empty() ? 0 : entries_per_day(history, call.self.now());
  if (daily == 0) return {};
  const auto week = forecast_slots(history, 0, slots_per_week);
  Reply<view::ForecastDay> reply;
  auto time = a_monday;
  for (const auto* day :
       {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}) {
    auto& hours = reply.rows.emplace_back(view::ForecastDay{day}).hours;
    for (; hours.size() < 24; time += 1h) {
      const auto slots = std::span{week}.subspan(slot_of(time), slots_per_hour);
      hours.push_back(std::round(1e4 * daily * std::accumulate(slots.begin(), slots.end(), 0.0) /
                                 slots_per_day) /
                      1e4);
    }
  }
  return reply;
}

}  // namespace

CommandHandlers evidence_commands() {
  return {handler<CaptureFeed>(to_url_owner<CaptureFeed>, serve_capture),
          handler<ListResponses>(to_url_owner<ListResponses>, serve_responses),
          handler<ForecastFeed>(to_url_owner<ForecastFeed>, serve_forecast)};
}

}  // namespace serene
