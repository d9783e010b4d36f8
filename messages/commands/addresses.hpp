#pragma once

#include "util/url.hpp"

// What feeds ask of other shards, to find out whether they are the same as another.
namespace serene {

// Gives the name of the feed that was first to lead to an address, or "" if there is none.
struct ClaimAddress {
  static constexpr std::string_view command = "claim address";
  using Row = std::string;
  Url address;
  std::string claimant;  // the feed that gets it if it is free; empty only to ask
  std::string lapsed;    // a holder that no longer leads there
  SERENE_FIELDS(address, claimant, lapsed)
};

// Whether the feed is subscribed and well, and leads to the address.
struct ConfirmAddress {
  static constexpr std::string_view command = "confirm address";
  using Row = bool;
  Url feed;
  Url address;
  SERENE_FIELDS(feed, address)
};

}  // namespace serene
