#include "storage/instruction_rows.hpp"

#include <algorithm>

#include "util/bytes.hpp"

namespace serene::instruction_rows {
namespace {

using enum Subject::Kind;

// The tables of what is in force, in the order of their keys.
constexpr std::array<std::pair<Table, Subject::Kind>, 4> value_tables{
    {{Table::token, token}, {Table::gap, host}, {Table::subscription, feed}, {Table::pause, host}}};
static_assert(Table::tombstone < Table::token && std::ranges::is_sorted(value_tables));

std::optional<Instruction> in_force(const Store& store, Shard shard, const Subject& subject) {
  const auto& [kind, name] = subject;
  if (kind == feed) {
    auto subscription = store.read<Subscription>(shard, Table::subscription, name);
    if (!subscription) return std::nullopt;
    return Instruction{.subscription = std::move(*subscription),
                       .prior = store.read<std::string>(shard, Table::prior, name).value_or("")};
  }
  if (kind == host) {
    const HostControls controls{store.read<Time>(shard, Table::pause, name).value_or(Time{}),
                                store.read<Duration>(shard, Table::gap, name)};
    return controls.empty() ? std::nullopt : std::optional{instruction_for(controls)};
  }
  auto stored = store.read<StoredToken>(shard, Table::token, name);
  return stored ? std::optional{Instruction{.token = std::move(stored)}} : std::nullopt;
}

}  // namespace

Subject subject_of(const StoredToken& token) {
  return {Subject::Kind::token, to_base64(token.digest, Base64::url)};
}

std::string row_name(const Subject& subject) {
  return static_cast<char>(subject.kind) + subject.name;
}

Subject subject_in(std::string_view key) {
  const auto name = name_in(key);
  return {static_cast<Subject::Kind>(name.front()), std::string{name.substr(1)}};
}

std::optional<Instruction> read(const Store& store, Shard shard, const Subject& subject) {
  const auto name = row_name(subject);
  if (auto instruction = in_force(store, shard, subject)) {
    instruction->stamp = store.read<std::uint64_t>(shard, Table::stamp, name).value_or(0);
    return instruction;
  }
  const auto tombstone = store.read<Tombstone>(shard, Table::tombstone, name);
  if (!tombstone) return std::nullopt;
  return Instruction{.ended = true, .stamp = tombstone->stamp};
}

Instructions read_all(const Store& store, Shard shard, Subject::Kind kind) {
  Instructions found;
  const auto add = [&](const Subject& subject) {
    if (auto instruction = read(store, shard, subject)) found[subject] = std::move(*instruction);
    return true;
  };
  store.scan(key_of(shard, Table::tombstone, row_name({kind})),
             [&](std::string_view key, auto /*row*/) { return add(subject_in(key)); });
  for (const auto& [table, its_kind] : value_tables) {
    if (its_kind != kind) continue;
    store.scan(key_of(shard, table), [&](std::string_view key, auto /*row*/) {
      return add({kind, std::string{name_in(key)}});
    });
  }
  return found;
}

std::optional<std::string> read_some(const Store& store, Shard shard, std::string_view after,
                                     std::size_t bytes, Instructions& found) {
  std::size_t size = 0;
  std::string last;
  const auto add = [&](std::string_view key, const Subject& subject) {
    if (auto instruction = read(store, shard, subject)) {
      size += key.size() + encode(*instruction).size();
      found[subject] = std::move(*instruction);
    }
    last = key;
    return size < bytes;
  };
  store.scan(
      key_of(shard, Table::tombstone),
      [&](std::string_view key, auto /*row*/) { return add(key, subject_in(key)); }, after);
  for (const auto& table : value_tables) {
    if (size >= bytes) break;
    store.scan(
        key_of(shard, table.first),
        [&](std::string_view key, auto /*row*/) {
          return add(key, {table.second, std::string{name_in(key)}});
        },
        after);
  }
  return size < bytes ? std::nullopt : std::optional{last};
}

void put_prior(Change& change, const Store& store, std::string_view feed_url,
               const std::string& prior) {
  const auto before = store.read<std::string>(change.shard, Table::prior, feed_url).value_or("");
  if (before == prior) return;
  prior.empty() ? change.erase(Table::prior, feed_url) : change.put(Table::prior, feed_url, prior);
  change.prior_bytes_added += std::ssize(prior) - std::ssize(before);
}

Instructions from_old_list(const TokenList& list) {
  Instructions tokens{{old_token_list(), {.ended = true}}};
  for (const auto& each : list.tokens) tokens[subject_of(each)] = {.token = each};
  return tokens;
}

bool concerns(std::string_view key) {
  const auto table = static_cast<Table>(key.at(1));
  return table == Table::stamp || table == Table::tombstone;
}

}  // namespace serene::instruction_rows
