#include <gmock/gmock.h>

#include "actors/runtime/lock.hpp"
#include "actors/runtime/single_flight.hpp"

namespace serene {
namespace {

using testing::ElementsAre;

class CoroutinesTest : public testing::Test, public Coroutines {
 protected:
  void TearDown() override { destroy_all(); }

  Task<> hold(int name, Promise<Nothing> until, bool urgent = false) {
    const auto held = co_await lock.acquire(urgent);
    seen.push_back(name);
    co_await until.future();
  }

  Task<int> work(Promise<int> result) {
    ++started;
    co_return co_await result.future();
  }

  Task<> share(Promise<int> result, std::string key) {
    seen.push_back(co_await flight.run([&] { return work(result); }, key));
  }

  Promise<Nothing> kept() {
    const Promise<Nothing> promise{*this};
    promise.set({});
    return promise;
  }

  Lock lock{*this};
  SingleFlight<int> flight{*this};
  std::vector<int> seen;
  int started = 0;
};

TEST_F(CoroutinesTest, ALockGoesInOrderButFirstToTheUrgentAndPassesOverTheDestroyed) {
  const Promise<Nothing> first{*this};
  in_background(hold(1, first));
  in_background(hold(2, kept()));
  std::ignore = hold(3, kept());
  in_background(hold(4, kept()));
  in_background(hold(5, kept(), /*urgent=*/true));
  resume_ready();
  EXPECT_THAT(seen, ElementsAre(1));
  first.set({});
  resume_ready();
  EXPECT_THAT(seen, ElementsAre(1, 5, 2, 4));
  EXPECT_TRUE(lock.is_free());
}

TEST_F(CoroutinesTest, WorkIsDoneOnceForAllWhoAskMeanwhileAndAPromisesFirstValueCounts) {
  const Promise<int> one{*this};
  const Promise<int> other{*this};
  in_background(share(one, "a"));
  in_background(share(other, "a"));
  in_background(share(other, "b"));
  one.set(1);
  one.set(2);
  resume_ready();
  EXPECT_THAT(seen, ElementsAre(1, 1));
  EXPECT_EQ(started, 2);
  EXPECT_FALSE(flight.under_way("a"));
  EXPECT_TRUE(flight.under_way("b"));
}

Task<> throw_after(Promise<Nothing> signal) {
  co_await signal.future();
  throw Failure{ErrorCode::unavailable, "it broke"};
}

TEST_F(CoroutinesTest, WhenAllEndsWithTheFirstFailureThoughAnEarlierTaskStillWaits) {
  const Promise<Nothing> signal{*this};
  std::vector<Task<>> tasks;
  tasks.push_back(hold(1, Promise<Nothing>{*this}));
  tasks.push_back(throw_after(signal));
  in_background(when_all(*this, std::move(tasks)));
  signal.set({});
  EXPECT_THROW(resume_ready(), Failure);
  EXPECT_TRUE(lock.is_free());
}

TEST_F(CoroutinesTest, NothingRunsAfterABackgroundTaskHasThrownAndEveryFrameIsDestroyed) {
  const Promise<Nothing> signal{*this};
  const Promise<Nothing> first{*this};
  in_background(throw_after(signal));
  in_background(hold(1, first));
  in_background(hold(2, kept()));
  signal.set({});
  first.set({});
  EXPECT_THROW(resume_ready(), Failure);
  destroy_all();
  EXPECT_THAT(seen, ElementsAre(1));
  EXPECT_TRUE(lock.is_free());
}

}  // namespace
}  // namespace serene
