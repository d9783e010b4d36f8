#pragma once

#include <map>

#include "model/host_controls.hpp"
#include "model/subscription.hpp"
#include "model/tokens.hpp"

// All that the application or an operator tells the bot to do and is told is done: a subscription,
// a host's pause and pace, a token, or the end of one. etcd and the stores hold them alike, and of
// two about one subject the later wins, wherever each was found.
namespace serene {

struct Subject {
  // Stored by letter.
  enum class Kind : char { feed = 'f', host = 'h', token = 't' };

  Kind kind = Kind::feed;
  std::string name;  // a URL, a host, or a token's digest in base64
  SERENE_FIELDS(kind, name)
  auto operator<=>(const Subject&) const = default;
};

// Which fields are set depends on the subject's kind.
struct Instruction {
  std::uint32_t format = 1;
  Time paused_until;
  Subscription subscription;
  bool ended = false;  // it is a tombstone
  std::optional<Duration> gap;
  // When it was given, in milliseconds, but always beyond the one that it replaced. Those of format
  // 2 and before have zero.
  std::uint64_t stamp = 0;
  std::string prior;  // an import's PriorState, packed, until the feed has been polled
  std::optional<StoredToken> token;
  SERENE_FIELDS(format, paused_until, subscription, ended, gap, stamp, prior, token)

  HostControls controls() const { return {paused_until, gap}; }
};

using Instructions = std::map<Subject, Instruction>;

inline Instruction instruction_for(const HostControls& controls) {
  return {.paused_until = controls.paused_until, .ended = controls.empty(), .gap = controls.gap};
}

// A token is never made twice, so its end is later than its beginning whatever the clocks said.
inline bool supersedes(const Subject& subject, const Instruction& one, const Instruction& other) {
  return subject.kind == Subject::Kind::token ? one.ended && !other.ended : one.stamp > other.stamp;
}

// Format 2 revoked a token by leaving it out of its one list. Once a list has been taken over, this
// subject has a tombstone, and a token that turns up in another, as in a backup, was revoked.
inline Subject old_token_list() {
  return {Subject::Kind::token};
}

// Takes those that are later than its own. Gives true if there were any.
inline bool take_later(Instructions& known, const Instructions& others) {
  const bool has_old_list = known.contains(old_token_list());
  bool taken = false;
  for (const auto& [subject, other] : others) {
    const auto [ours, is_new] = known.try_emplace(subject, other);
    if (!is_new && !supersedes(subject, other, ours->second)) continue;
    ours->second =
        has_old_list && other.token && other.stamp == 0 ? Instruction{.ended = true} : other;
    taken = true;
  }
  return taken;
}

}  // namespace serene
