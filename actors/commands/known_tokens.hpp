#pragma once

#include "actors/commands/call.hpp"
#include "messages/commands/tokens.hpp"

// Tokens are instructions of one shard, but every node must know them, even while that shard is
// moving or etcd is away. So each node gathers what etcd, its own copy and the other nodes have,
// and only ever takes a later instruction. It saves them in the secrets folder, which no restore of
// a store or of etcd turns back.
namespace serene {

void learn_tokens(Context& node, const Instructions& tokens);

// Asks etcd and every node, tells the nodes in turn, and gives a warning for each that is left out.
Task<std::vector<std::string>> exchange_tokens(const BasicCall& call);

// Reads the saved tokens, and from then on keeps them current.
void start_token_exchange(Actor& router);

// Fails if the node has been cut off for so long that it may have missed a revocation.
Result<Instructions> current_tokens(const Context& node);

// It also notes the use. Any thread may call it. Throws Failure as that fails.
ReplyTo<FindToken> find_token(Context& node, const FindToken& wanted);

CommandHandler token_exchange_handler();

}  // namespace serene
