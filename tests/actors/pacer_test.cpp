#include "actors/host/pacer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "util/codec.hpp"

namespace serene {
namespace {

// Sends random requests as early as a Pacer allows, and judges each by what went before.
class RandomHost {
 public:
  explicit RandomHost(unsigned seed) : random_{seed} {}

  void step() {
    if (one_in(8)) change_crawl_delay();
    if (one_in(20)) restart();
    if (one_in(4)) now_ += pick<Duration>({1ms, 10s, 5min});
    const auto purpose = static_cast<Purpose>(random_() % 7);
    const Fetch fetch{.purpose = purpose,
                      .subject = *Url::parse("https://site.test/" + std::to_string(random_() % 5)),
                      .last_try = one_in(4)};
    now_ = std::max(now_, pacer_.earliest_start(purpose));
    if (const auto deferral = pacer_.reason_to_defer(fetch, now_)) {
      ASSERT_GT(deferral->until, now_);
      ASSERT_LE(deferral->until, now_ + 1h + 1ms) << "R4";
      if (one_in(2)) now_ = deferral->until;
      return;
    }
    judge(purpose);
    answer(fetch);
  }

  int requests() const { return requests_; }

 private:
  static bool is_background(Purpose purpose) {
    return purpose == Purpose::page || purpose == Purpose::icon;
  }

  bool one_in(unsigned count) { return random_() % count == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  void change_crawl_delay() {
    const auto origin = pick<std::string>({"http://a", "https://a", "https://a:8443"});
    delays_[origin] = pick<Duration>({0s, 500ms, 10s, 60s, 61s, 10min});
    pacer_.learn_crawl_delay(origin, delays_[origin], now_);
  }

  void restart() {
    pacer_ = Pacer{decode<HostRecord>(encode(pacer_.record())), {gap_}, now_};
    last_end_ = now_;
  }

  void judge(Purpose purpose) const {
    Duration delay{};
    for (const auto& [origin, its_delay] : delays_) delay = std::max(delay, its_delay);
    ASSERT_GE(now_, last_end_ + gap_) << "R2";
    ASSERT_GE(now_, paused_until_) << "R4";
    if (purpose == Purpose::poll || purpose == Purpose::preview || is_background(purpose)) {
      ASSERT_GE(now_, last_end_ + std::min<Duration>(delay, 60s)) << "P13";
    }
    if (is_background(purpose)) {
      ASSERT_GE(now_, last_background_end_ + delay) << "P11";
    }
  }

  void answer(const Fetch& fetch) {
    ++requests_;
    now_ += pick<Duration>({0ms, 80ms, 14s});
    HttpResponse response{.status = pick<int>({200, 200, 200, 304, 301, 404, 429, 500, 503})};
    const auto asked = pick<Duration>({0s, 5s, 30min, 48h});
    if (asked > 0s) response.headers = {{"Retry-After", std::to_string(asked / 1s)}};
    pacer_.note_end(fetch, response, now_, now_);
    last_end_ = now_;
    if (is_background(fetch.purpose)) last_background_end_ = now_;
    if (response.status == 429 && fetch.purpose != Purpose::page) {
      paused_until_ = now_ + (asked > 0s ? std::min<Duration>(asked, 1h) : 1min);
    }
  }

  std::mt19937 random_;
  Duration gap_ = pick<Duration>({0s, 1s, 90s});
  Time now_{1'000'000h};
  Pacer pacer_{{}, {gap_}, now_};
  std::map<std::string, Duration> delays_;
  Time last_end_ = now_;
  Time last_background_end_;
  Time paused_until_;
  int requests_ = 0;
};

TEST(Pacer, P11_P13_R2_R4_NoHistoryBreaksASpacingOrAPause) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomHost host{seed};
    for (int step = 0; step < 300; ++step) ASSERT_NO_FATAL_FAILURE(host.step()) << "seed " << seed;
    EXPECT_GT(host.requests(), 100) << "seed " << seed;
  }
}

}  // namespace
}  // namespace serene
