#pragma once

#include <optional>
#include <string>

#include "messages/server_requests.hpp"
#include "model/settings.hpp"
#include "storage/records.hpp"

namespace serene {

struct Gap {
  Duration length{};
  bool is_paced = false;  // by an operator, which replaces any pace that the host has taught
};

Gap gap_for(const HostControls& controls, const Settings& settings, const std::string& host);

// When one host may be asked next (R2, R4): a function of its record, what happened and the time.
class Pacer {
 public:
  // The host counts as contacted at `contacted_at`, whatever the record says.
  Pacer(HostRecord record, Gap gap, Time contacted_at);

  const HostRecord& record() const { return record_; }
  std::vector<DayCount>& today() { return record_.today; }
  void set_gap(Gap gap) { gap_ = gap; }

  // The largest among the host's origins.
  Duration crawl_delay() const;
  Duration spacing(Purpose purpose) const;

  // While the spacing is one that 429s have taught.
  std::optional<Time> slowed_until() const;

  // By spacing, and by what the host has said of its rate limit.
  Time earliest_start(Purpose purpose) const;

  // The pause or the hold that keeps this request back, if one does.
  std::optional<Deferral> reason_to_defer(const Fetch& fetch, Time now) const;

  // Pages and icons have been passed over for long enough to go before a poll (R3).
  bool background_is_starving() const;
  void note_turn(Purpose served, bool background_was_ready);

  // Gives true if this changes the origin's Crawl-delay.
  bool learn_crawl_delay(const std::string& origin, Duration delay, Time now);

  void note_address(std::string address, Time now);
  void note_reached() { record_.unreached_since = {}; }
  Witness note_unreached(Time now);
  // So that it is too early to tell whose fault that is (R19).
  bool has_just_become_unreachable(Time now) const;

  void note_end(const Fetch& fetch, const Result<HttpResponse>& outcome, Time now, Time wall_clock);

 private:
  void note_feed_health(const Fetch& fetch, const Result<HttpResponse>& outcome, Time now,
                        std::optional<Duration> asked_wait);
  void note_page_health(const Fetch& fetch, const Result<HttpResponse>& outcome, Time now);
  void pause(std::string reason, std::optional<Duration> asked_wait, Time now);

  HostRecord record_;
  Gap gap_;
  Time contacted_at_;
};

}  // namespace serene
