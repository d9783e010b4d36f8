#include "actors/feed/capture.hpp"

#include <algorithm>

#include "actors/host/host_name.hpp"

namespace serene {
namespace {

constexpr std::size_t most_responses = 6;
constexpr std::size_t most_body_bytes = 1'000'000;
constexpr Duration kept_after_end = 7 * one_day;

// The feed's actor and the command executor both write it.
Result<bool> change_capture(Store& store, const Url& url,
                            const std::function<void(CaptureRecord&)>& edit) {
  while (true) {
    Change change{home_of(url)};
    const auto key = key_of(change.shard, Table::capture, url.text());
    change.guard = {key, store.disk().get(key)};
    auto capture =
        change.guard->value ? decode<CaptureRecord>(*change.guard->value) : CaptureRecord{};
    edit(capture);
    change.put(Table::capture, url.text(), capture);
    if (auto written = store.write(std::move(change)); written != false) return written;
  }
}

}  // namespace

bool is_captured(const Store& store, const Url& url, Time now) {
  const auto capture = store.read<Expiring>(home_of(url), Table::capture, url.text());
  return capture && now < capture->expires_at - kept_after_end;
}

void keep_response(Store& store, const Url& url, const Outcome& outcome,
                   std::vector<CapturedHop> hops, Time now) {
  CapturedResponse kept{.at = now, .url = outcome.redirects.url};
  if (const auto& response = outcome.response) {
    kept.status = response->status;
    kept.headers = hops.back().headers;
    kept.bytes = response->body.size();
    kept.body = response->body.substr(0, most_body_bytes);
    kept.truncated = kept.body.size() < kept.bytes;
  } else {
    kept.error = response.error();
  }
  kept.hops = std::move(hops);
  std::ignore = change_capture(store, url, [&kept](CaptureRecord& capture) {
    auto& all = capture.responses;
    if (all.size() == most_responses) {
      // A run of 304s or errors must not push out the documents.
      const auto bodiless = std::ranges::find(all, 0, &CapturedResponse::bytes);
      all.erase(bodiless == all.end() ? all.begin() : bodiless);
    }
    all.push_back(kept);
  });
}

Result<bool> capture_until(Store& store, const Url& url, Time until) {
  return change_capture(
      store, url, [until](CaptureRecord& capture) { capture.expires_at = until + kept_after_end; });
}

}  // namespace serene
