#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "tests/audit/evidence.hpp"

namespace audit {

// Follows one feed's polls, to say which early ones a hub's pushes account for. A poll does not say
// whether it was pushed, retried or scheduled, so every reading that fits is kept.
class Pushes {
 public:
  explicit Pushes(const Evidence& evidence) : evidence_{evidence} {}

  bool explain(const Visit& poll) const;

  // `asked_for` if a refresh may have caused it, and `kept` if the bot must remember it.
  void note_success(const Visit& poll, bool asked_for, bool kept);
  void start_anew();
  // To an older copy, which may still owe a push its poll.
  void go_back();

 private:
  using Entries = std::set<std::pair<std::string, std::string>>;  // ids and titles

  struct Reading {
    int empty_polls = 0;  // pushed polls in a row that found nothing
    int retries_left = 0;
    std::size_t next_call = 0;  // the feed's calls before this one are spent
    auto operator<=>(const Reading&) const = default;
  };

  std::set<Reading> after_push_or_retry(const Visit& poll, bool asked_for = false) const;
  std::optional<std::size_t> next_push(const Visit& poll, const Reading& reading) const;
  static bool finds_news(const Visit& poll, const Entries& known);
  Seconds min_interval(const Visit& poll) const;
  bool waited(const Visit& poll, Seconds wait) const;

  const Evidence& evidence_;
  std::set<Reading> readings_{Reading{}};
  Entries seen_;          // those that the bot must know
  Entries perhaps_seen_;  // and those that it may
  Seconds last_poll_ = 0;
  Seconds poll_before_last_ = 0;
  Seconds last_before_setback_ = 0;  // so that an older copy owes one poll at most
};

}  // namespace audit
