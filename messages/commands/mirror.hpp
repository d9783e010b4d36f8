#pragma once

#include "messages/commands/declaration.hpp"
#include "model/mirror.hpp"

// What the mirror's route asks of the cluster.
namespace serene {

struct MirroredFeed {
  enum class State : std::uint8_t {
    unknown,  // to the mirror
    due,      // its document may come at any moment
    waiting,  // for its publisher, who has asked for a pause
    kept,
  };

  State state = State::unknown;
  std::string title;
  Time changed_at;
  MirroredDocument document;  // only its digest and size, unless the whole was asked for
  SERENE_FIELDS(state, title, changed_at, document)
};

// Fails with the cause if readers are to get an error. It also notes that the feed is still wanted.
struct ReadMirror {
  static constexpr std::string_view command = "read mirror";
  using Row = MirroredFeed;
  Url url;
  bool whole = false;
  SERENE_FIELDS(url, whole)
};

// Fails with forbidden if the token has reached its limit, or the feed is private.
struct AddToMirror {
  static constexpr std::string_view command = "add to mirror";
  using Row = Nothing;
  Url url;
  std::string token;  // its name
  SERENE_FIELDS(url, token)
};

}  // namespace serene
