#include "actors/host/nearly_due.hpp"

namespace serene {

bool has_poll_nearly_due(const Store& store, const Fetch& fetch, Time now, Duration within) {
  const auto& host = fetch.url.host();
  const auto queue = host_queue_of({shard_of(host), JobKind::poll, host});
  bool found = false;
  store.disk().scan(host_queue_from(queue, now - 1s), host_queue_from(queue, now + within),
                    [&](std::string_view key, std::string_view /*demand*/) {
                      found = job_in(key).subject != fetch.subject.text();
                      return !found;
                    });
  return found;
}

}  // namespace serene
