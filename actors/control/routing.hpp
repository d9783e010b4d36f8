#pragma once

#include "actors/control/call.hpp"

// The ways in which the router spreads a command over the cluster.
namespace serene {

// What to do about a shard that no node serves just now.
enum class Unserved : std::uint8_t {
  skip,  // leave it out with a warning, which suits a command that only reads
  wait,  // wait out a handover or a takeover, and fail if it stays unserved
};

template <class Part>
struct Gathered {
  std::vector<Part> parts;
  std::vector<Shard> missing;
};

// False once the node has been cut off from etcd for so long that its shards may have moved.
bool knows_owners(const Context& node);

// The warning of a reply that does without these shards, if there are any.
std::vector<std::string> warnings_about(const Context& node, const std::vector<Shard>& missing);

// Sends a command to the owners of these shards. The error of any part becomes the call's reply.
void scatter(const BasicCall& call, const Command& command, const std::vector<Shard>& shards,
             Unserved unserved, std::function<void(Gathered<std::string>)> then);

// The same for a typed request. `then` takes the call and a Gathered<ReplyTo<Part>>.
template <class C, class Part>
void ask_owners(const Call<C>& call, const Part& request, const std::vector<Shard>& shards,
                Unserved unserved, auto then) {
  scatter(call, command_of(request), shards, unserved,
          [call, then = std::move(then)](const Gathered<std::string>& encoded) mutable {
            Gathered<ReplyTo<Part>> gathered{.missing = encoded.missing};
            for (const auto& part : encoded.parts)
              gathered.parts.push_back(decode<ReplyTo<Part>>(part));
            then(call, std::move(gathered));
          });
}

// Makes the reply of a shard's owner the call's own.
void pass_to_owner(const BasicCall& call, const Command& command, Shard shard);

template <class C>
void to_url_owner(const Call<C>& call) {
  pass_to_owner(call, command_of(call.request), shard_of(call.request.url.host()));
}

template <class Part>
struct NodePart {
  const NodeSettings* node;
  Result<Part> reply;
};

// Sends a command to every configured node, or only to this one.
void broadcast(const BasicCall& call, const Command& command, bool only_this_node, Duration timeout,
               const std::function<void(const std::vector<NodePart<std::string>>&)>& then);

// The same for the call's own request. `then` takes the call and a NodePart for each node.
template <class C>
void ask_nodes(const Call<C>& call, bool only_this_node, Duration timeout, const auto& then) {
  broadcast(call, command_of(call.request), only_this_node, timeout,
            [call, then](const auto& encoded) {
              std::vector<NodePart<ReplyTo<C>>> parts;
              parts.reserve(encoded.size());
              for (const auto& [node, reply] : encoded)
                parts.push_back({node, reply.map(decode<ReplyTo<C>>)});
              then(call, parts);
            });
}

// All the rows, with a warning for each node that did not answer.
template <class Row>
Reply<Row> concatenated(const std::vector<NodePart<Reply<Row>>>& parts) {
  Reply<Row> all;
  for (const auto& [node, reply] : parts) {
    if (reply) {
      all.rows.insert(all.rows.end(), reply->rows.begin(), reply->rows.end());
    } else {
      all.warnings.push_back("node " + node->name + " is left out: " + reply.error().message);
    }
  }
  return all;
}

}  // namespace serene
