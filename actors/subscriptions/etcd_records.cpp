#include "actors/subscriptions/etcd_records.hpp"
#include "storage/instruction_rows.hpp"

#include <fmt/core.h>

namespace serene::etcd_records {
namespace {

std::string prefix_of(const EtcdSettings& etcd, Shard shard, Subject::Kind kind) {
  if (kind == Subject::Kind::feed) return feeds_prefix(etcd, shard);
  return kind == Subject::Kind::host ? controls_prefix(etcd) : tokens_prefix(etcd) + "/";
}

}  // namespace

std::string fences_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "fences/";
}

std::string fence_key(const EtcdSettings& etcd, Shard shard) {
  return fmt::format("{}{:02x}", fences_prefix(etcd), shard);
}

std::string feeds_prefix(const EtcdSettings& etcd, Shard shard) {
  return fmt::format("{}feeds/{:02x}/", etcd.prefix, shard);
}

std::string controls_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "pauses/";
}

std::string tokens_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "tokens";
}

std::string key_of(const EtcdSettings& etcd, Shard shard, const Subject& subject) {
  return prefix_of(etcd, shard, subject.kind) + subject.name;
}

Writes writes_for(const EtcdSettings& etcd, Shard shard, const Instructions& instructions) {
  Writes writes;
  for (const auto& [subject, instruction] : instructions)
    writes[key_of(etcd, shard, subject)] = encode(instruction);
  return writes;
}

Instructions instructions_in(const EtcdSettings& etcd, Shard shard, const Rows& rows) {
  Instructions instructions;
  for (const auto kind : {Subject::Kind::feed, Subject::Kind::host, Subject::Kind::token}) {
    const auto prefix = prefix_of(etcd, shard, kind);
    for (const auto& row : rows) {
      if (row.key.starts_with(prefix))
        instructions[{kind, row.key.substr(prefix.size())}] = decode<Instruction>(row.value);
    }
  }
  return instructions;
}

std::optional<Instructions> old_tokens_in(const EtcdSettings& etcd, const Rows& rows) {
  const auto row = std::ranges::find(rows, tokens_prefix(etcd), &Coordinator::Row::key);
  if (row == rows.end()) return std::nullopt;
  return instruction_rows::from_old_list(decode<TokenList>(row->value));
}

ControlsByHost controls_in(const EtcdSettings& etcd, const Rows& rows) {
  ControlsByHost controls;
  for (const auto& [host, instruction] : instructions_in(etcd, 0, rows))
    controls[host.name] = instruction.controls();
  return controls;
}

}  // namespace serene::etcd_records
