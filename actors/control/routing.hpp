#pragma once

#include <functional>
#include <vector>

#include "actors/control/call.hpp"

// The ways in which the control actor spreads a command over the cluster.
namespace serene {

struct Gathered {
  std::vector<Reply> parts;
  std::vector<Shard> missing;  // those that no node served in time

  // For a reply that does without the missing shards.
  std::vector<std::string> warnings(const Context& node) const;
};

using Gather = std::function<void(const Call&, Gathered)>;

// Asks the owners of these shards. Leaves out those that are not served just now, which suits a
// command that only reads. The error of any part becomes the reply.
void ask_owners(const Call& call, const std::vector<Shard>& shards, const Gather& then);

// The same, but waits out a handover or a takeover, and fails if a shard stays unserved.
void require_owners(const Call& call, const std::vector<Shard>& shards, const Gather& then);

// The reply is that of the shard's owner.
void to_owner(const Call& call, Shard shard);
// The shard is that of the argument "url".
void to_url_owner(const Call& call);

struct NodePart {
  const NodeSettings* node;
  Result<Reply> reply;
};

// Every configured node, or with the argument "local" only this one.
void ask_nodes(const Call& call, Duration timeout,
               const std::function<void(const Call&, std::vector<NodePart>)>& then);

// One for each node that did not answer.
std::vector<std::string> warnings_of(const std::vector<NodePart>& parts);
Reply concatenated(const std::vector<NodePart>& parts);

// Lists a table of these shards in key order, a page at a time. Its other half is `list_table`.
void page_through(const Call& call, std::vector<Shard> shards);

// Gives the row for a key of the table, or nothing to leave it out.
using RowFor = std::function<std::optional<Json>(std::string_view name, std::string_view value)>;
void list_table(const Call& call, Table table, const RowFor& row_for);

}  // namespace serene
