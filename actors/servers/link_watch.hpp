#pragma once

#include <set>

#include "messages/server_requests.hpp"

namespace serene {

// Tells from failures to connect whether the node's own link is dead (R19). `latest_contact` is
// when any server last answered an attempt to connect.
class LinkWatch {
 public:
  // Gives true if the failure may be the node's.
  bool judge(const DoubtLink& failure, Time latest_contact, Time now);

  // Ends an outage that is over, or that nothing has confirmed for a while.
  void review(Time latest_contact, Time now);

  bool is_dead() const { return dead_until_ == end_of_time; }

 private:
  // The witnesses since the latest contact, which are all unrelated.
  std::set<std::string> addresses_;
  std::set<std::string> sites_;
  unsigned weight_ = 0;
  Time latest_witness_;
  Time silent_since_;

  Time latest_failure_;
  // The latest outage, from the last contact before it.
  Time dead_from_;
  Time dead_until_;
};

}  // namespace serene
