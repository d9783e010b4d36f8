#pragma once

#include <optional>
#include <vector>

#include "model/shard.hpp"

// Which writes a copy of a shard has. Only one node ever writes in an epoch, so it is enough to say
// how far the copy goes in each. An epoch that only one of two copies names says nothing of the
// other's, whichever number is higher.
namespace serene {

struct EpochEnd {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;    // of the last write
  std::uint64_t last_event = 0;  // its sequence number; zero where format 2 did not note it
  SERENE_FIELDS(epoch, sequence, last_event)
  bool operator==(const EpochEnd&) const = default;

  Position version() const { return {epoch, sequence}; }
};

// Oldest first.
using History = std::vector<EpochEnd>;

struct Lineage {
  History own;      // the copy was made by these writes, and the last is its version
  History carried;  // it has the events and instructions of these, which another copy made
  SERENE_FIELDS(own, carried)

  Position version() const { return own.empty() ? Position{} : own.back().version(); }

  // Whether a copy at that version has nothing that this one lacks.
  bool covers(Position copy) const;

  // The last point in another copy's history that this one covers.
  std::optional<EpochEnd> last_covered(const History& other) const;

  // What `carried` becomes once all that another copy has is in this one.
  History carried_with(const Lineage& other) const;
};

// A copy that has missed more claims than this is read in full, and is sent a snapshot.
constexpr std::size_t epochs_remembered = 128;

}  // namespace serene
