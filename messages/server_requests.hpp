#pragma once

#include <atomic>

#include "messages/requests.hpp"

// What hosts say to the actor that spares the servers behind them (R18, R19).
namespace serene {

// What an answer shows of its server's load.
enum class Load : std::uint8_t { unknown, bearable, heavy, refused };

// What a transport's threads tell the servers actor and learn from it.
struct ServerContacts {
  std::atomic<Time> latest{};      // when any server last answered an attempt to connect
  std::atomic<bool> lost = false;  // the actor has ended, so nobody counts its turns any more
};

// One request's turn at an address.
struct ServerTurn {
  std::shared_ptr<ServerContacts> contacts;
  std::atomic<Time> reached_at{};
  std::atomic<bool> sent = false;
  // The host sets these two before it lets go.
  Load load = Load::unknown;
  Duration asked_wait{};
};

struct ServerAdmission {
  std::optional<Deferral> deferral;
  std::shared_ptr<ServerTurn> turn;  // unless deferred
  std::shared_ptr<void> hold;        // the turn lasts until the last copy goes
};

struct AwaitServer {
  using Answer = ServerAdmission;
  std::string address;
  std::string host;
  Urgency urgency = Urgency::scheduled;
};

struct TurnEnded {
  using Answer = void;
  std::uint64_t id = 0;
};

// Another node's request has met a server that is overloaded.
struct NoteOverload {
  using Answer = Nothing;
  std::string address;
  std::string host;
  Load load = Load::heavy;
  Duration asked_wait{};
  SERENE_FIELDS(address, host, load, asked_wait)
};

// What a host's failure to connect says of the node's own link.
enum class Witness : std::uint8_t { none, untried, was_reachable };

// A request has had no answer. Gives true if the node takes the blame.
struct DoubtLink {
  using Answer = bool;
  std::string address;
  std::string host;
  Time began;
  Witness witness = Witness::none;
  std::optional<Time> connected_at;
};

// Gives why a request to the host would wait for its server, or "".
struct ExplainServer {
  using Answer = std::string;
  std::string address;
  std::string host;
};

}  // namespace serene
