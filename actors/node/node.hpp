#pragma once

#include <memory>
#include <optional>
#include <string>

#include "messages/requests.hpp"
#include "model/settings.hpp"
#include "util/http.hpp"

// What the rest of the program sees of the actors. No CAF type crosses this header.
namespace serene {

// A running node. Destroying it hands its shards over and stops it cleanly.
class Node {
 public:
  // Throws Failure if it cannot start: a missing secret, an egress address that the machine lacks,
  // a port in use, a sandbox that is refused, or a store that is locked, damaged or too new.
  Node(const Settings& settings, const std::string& name);
  ~Node();

  Result<std::string> execute(const Command& command);

  // Whether it is polling what is due. Any thread may ask, and the answer comes at once.
  bool is_ready() const;

  // The machine's clock has been set, and the node takes the new time only as it starts. One node
  // of a cluster keeps the cluster's time.
  bool must_restart() const;

  // As of the latest reload.
  const Settings& settings() const;

  // The signed key directory, with its headers.
  Result<HttpResponse> key_directory();

  // Set once the node has found that it must not go on, as when its settings differ from its
  // peers'.
  std::optional<Error> fatal_error() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// An operator's connection to a cluster, over mutual TLS. It moves to another node when its own
// dies, and replies with the code no_node when none answers.
class Client {
 public:
  // With a name, only that node is asked.
  Client(const Settings& settings, const std::string& only_node);
  ~Client();

  Result<std::string> execute(const Command& command);

  // The node that answered last, or "".
  std::string node() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// Fetches a feed once for the Discover catalogue, from this machine and with no node. It signs with
// the key in `settings.secrets`, or with a throwaway key if that path is empty.
Result<Checked> check_feed(Settings settings, const Url& url);

}  // namespace serene
