#pragma once

#include "messages/command.hpp"
#include "util/time.hpp"

// A hub's calls to a callback URL, on their way from the public listener to the feed's node. A
// token is the end of that URL. Each answer says whether the call is accepted.
namespace serene {

// "Verification of intent" in the WebSub Recommendation.
struct VerifyIntent {
  static constexpr std::string_view command = "verify intent";
  using Row = bool;
  std::string token;
  std::string mode;
  std::string topic;
  std::optional<Duration> lease;
  std::string reason;  // of a denial
  SERENE_FIELDS(token, mode, topic, lease, reason)
};

struct NotePush {
  static constexpr std::string_view command = "note push";
  using Row = bool;
  std::string token;
  SERENE_FIELDS(token)
};

}  // namespace serene
