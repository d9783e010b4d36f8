#pragma once

#include "model/instruction.hpp"
#include "storage/store.hpp"

// Instructions as a shard holds them. What is in force lies in the tables that polling reads, with
// its stamp in a table apart, and what has ended leaves a Tombstone.
namespace serene::instruction_rows {

// Tokens belong to no host, so one shard keeps them all.
constexpr Shard token_shard = 0;

Subject subject_of(const StoredToken& token);

// A subject's name in the tables of stamps and tombstones, and back.
std::string row_name(const Subject& subject);
Subject subject_in(std::string_view key);

std::optional<Instruction> read(const Store& store, Shard shard, const Subject& subject);

// All of one kind, with their tombstones.
Instructions read_all(const Store& store, Shard shard, Subject::Kind kind);

// Adds about so many bytes of them, from beyond a key. Gives the key to go on from, if any is left.
std::optional<std::string> read_some(const Store& store, Shard shard, std::string_view after,
                                     std::size_t bytes, Instructions& found);

// Replaces what is kept of an import for a feed; "" erases it.
void put_prior(Change& change, const Store& store, std::string_view feed_url,
               const std::string& prior);

// Format 2's list of tokens, with the tombstone that says that it has been taken over.
Instructions from_old_list(const TokenList& list);

// Whether a write to this key may be of an instruction.
bool concerns(std::string_view key);

}  // namespace serene::instruction_rows
