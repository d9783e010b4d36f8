#pragma once

#include "actors/commands/call.hpp"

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

  // Of a command for one shard.
  const auto& row() const { return parts.front().rows.at(0); }
};

// False once the node has been cut off from etcd for so long that its shards may have moved.
bool knows_owners(const Context& node);

// The warning of a reply that does without these shards, if there are any.
std::vector<std::string> warnings_about(const Context& node, const std::vector<Shard>& missing);

// Sends a command to the owners of these shards, and throws the error of any part.
Task<Gathered<EncodedReply>> scatter(const BasicCall& call, Command command,
                                     std::vector<Shard> shards, Unserved unserved);

// The same for a typed request.
template <class C>
Task<Gathered<ReplyTo<C>>> ask_owners(const BasicCall& call, const C& request,
                                      const std::vector<Shard>& shards, Unserved unserved) {
  const auto encoded = co_await scatter(call, command_of(request), shards, unserved);
  Gathered<ReplyTo<C>> gathered{.missing = encoded.missing};
  for (const auto& part : encoded.parts) gathered.parts.push_back(decode<ReplyTo<C>>(part));
  co_return gathered;
}

// Gives the reply of a shard's owner.
Task<EncodedReply> pass_to_owner(const BasicCall& call, Command command, Shard shard);

template <class C>
Task<EncodedReply> to_url_owner(const Call<C>& call) {
  return pass_to_owner(call, command_of(call.request), home_of(call.request.url));
}

template <class Part>
struct NodePart {
  const NodeSettings* node;
  Result<Part> reply;
};

// Sends a request to every configured node, or only to this one.
template <class C>
Task<std::vector<NodePart<ReplyTo<C>>>> ask_nodes(const BasicCall& call, const C& request,
                                                  bool only_this_node, Duration timeout) {
  std::vector<NodePart<ReplyTo<C>>> parts;
  std::vector<Task<Result<Served>>> answers;
  for (const auto& each : call.node().settings().nodes) {
    if (only_this_node && each.name != call.node().self.name) continue;
    parts.push_back({&each});
    answers.push_back(call.self.ask_node(each.name, Serve{command_of(request)}, timeout));
  }
  for (auto part = parts.begin(); const auto& served : co_await when_all(std::move(answers)))
    part++->reply = served.map([](const Served& all) { return decode<ReplyTo<C>>(all.reply); });
  co_return parts;
}

// All the rows, with a warning for each node that did not answer.
template <class Row>
Reply<Row> concatenated(const std::vector<NodePart<Reply<Row>>>& parts) {
  Reply<Row> all;
  for (const auto& [node, reply] : parts) {
    if (reply) {
      all.rows.insert(all.rows.end(), reply->rows.begin(), reply->rows.end());
    } else {
      const auto subject = "node " + node->name + " ";
      const auto& why = reply.error().message;
      all.warnings.push_back(why.starts_with(subject) ? why + ", so it is left out"
                                                      : (subject + "is left out: ").append(why));
    }
  }
  return all;
}

}  // namespace serene
