#include "storage/keys.hpp"

#include <algorithm>

namespace serene {
namespace {

constexpr std::size_t name_start = 2;
constexpr std::size_t number_size = 8;

std::string big_endian(std::uint64_t number) {
  std::string bytes(number_size, '\0');
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, number >>= 8) {
    *byte = static_cast<char>(number);
  }
  return bytes;
}

std::uint64_t number_in(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes.substr(0, number_size)) {
    number = number << 8 | static_cast<unsigned char>(byte);
  }
  return number;
}

}  // namespace

std::string key_of(Shard shard, Table table, std::string_view name) {
  return std::string{static_cast<char>(shard), static_cast<char>(table)}.append(name);
}

std::string key_of(Shard shard, Position event) {
  return key_of(shard, Table::event, big_endian(event.epoch) + big_endian(event.sequence));
}

std::string log_key(Shard shard, Position version) {
  return key_of(shard, Table::log, big_endian(version.epoch) + big_endian(version.sequence));
}

std::string key_of(const ScheduledJob& job) {
  return host_queue_from(host_queue_of(job), job.due) + job.subject;
}

std::string joined(std::string_view first, std::string_view second) {
  return (std::string{first} + '\0').append(second);
}

std::string host_queues_of(Shard shard, JobKind kind) {
  return key_of(shard, Table::job) + static_cast<char>(kind);
}

std::string host_queue_of(const ScheduledJob& job) {
  return host_queues_of(job.shard, job.kind) + job.host + '\0';
}

std::string host_queue_from(std::string_view host_queue, Time due) {
  return std::string{host_queue} + big_endian(std::max(due, Time{}).time_since_epoch().count());
}

std::string_view name_in(std::string_view key) {
  return key.substr(name_start);
}

Position position_in(std::string_view event_key) {
  const auto name = name_in(event_key);
  return {number_in(name), number_in(name.substr(number_size))};
}

ScheduledJob job_in(std::string_view key) {
  const auto after_job = name_in(key).substr(1);
  const auto host = after_job.substr(0, after_job.find('\0'));
  const auto after_host = after_job.substr(host.size() + 1);
  return {.shard = static_cast<Shard>(key.front()),
          .kind = static_cast<JobKind>(name_in(key).front()),
          .host = std::string{host},
          .due = Time{Duration{number_in(after_host)}},
          .subject = std::string{after_host.substr(number_size)}};
}

std::string end_of(std::string_view prefix) {
  // No table's letter is 0xFF, so there is always a byte to raise.
  std::string end{prefix.substr(0, prefix.find_last_not_of('\xFF') + 1)};
  end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  return end;
}

KeyRange range_of(Shard shard) {
  return {{static_cast<char>(shard), 'A'}, {static_cast<char>(shard), 'z' + 1}};
}

}  // namespace serene
