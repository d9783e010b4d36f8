#include <gmock/gmock.h>

#include "tests/audit/fixture.hpp"

namespace audit {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string just_now = "Thu, 01 Jan 1970 00:00:03 GMT";
const std::string far_ahead = "Thu, 01 Jan 2037 00:00:00 GMT";

class FutureDate : public Audit {
 protected:
  FutureDate() { first_answer()["last-modified"] = far_ahead; }

  Headers& first_answer() { return log.requests.at(1).response_headers; }

  void expect_only(Seconds at, const std::string& right, std::initializer_list<std::string> wrong) {
    auto& sent = poll(at).headers["if-modified-since"];
    for (const auto& each : wrong) {
      sent = each;
      EXPECT_THAT(broken(), ElementsAre("P3")) << each;
    }
    sent = right;
    EXPECT_THAT(broken(), IsEmpty());
  }
};

TEST_F(FutureDate, P3TheAnswersDateTakesItsPlace) {
  first_answer()["date"] = just_now;
  expect_only(hour, just_now, {far_ahead, "", "Thu, 01 Jan 1970 00:00:04 GMT"});
}

TEST_F(FutureDate, P3WithoutADateTheTimeOfTheAnswerDoes) {
  expect_only(hour, just_now, {far_ahead, "", "Thu, 01 Jan 1970 00:59:00 GMT"});
}

TEST_F(FutureDate, P3ItComesBackToAServerWhoseClockAgrees) {
  first_answer()["date"] = far_ahead;
  expect_only(hour, far_ahead, {just_now, ""});
}

TEST_F(FutureDate, P3ItIsDroppedOnceThatClockIsSetBack) {
  first_answer()["date"] = far_ahead;
  auto& unchanged = poll(hour);
  unchanged.headers["if-modified-since"] = far_ahead;
  unchanged.response_headers = {{"date", "Thu, 01 Jan 1970 01:00:00 GMT"},
                                {"last-modified", just_now}};
  expect_only(2 * hour, "", {far_ahead, just_now});
}

}  // namespace
}  // namespace audit
