#pragma once

#include <algorithm>

#include "actors/commands/routing.hpp"

// Lists a table of many shards in key order, a page at a time, for a request with `limit` and
// `after`.
namespace serene {

// The router's step. It asks the owners of the remaining shards in turn, until the page is full.
template <class C>
Task<ReplyTo<C>> page_through(const Call<C>& call, std::vector<Shard> shards) {
  const auto& node = call.node();
  const auto after = from_cursor(call.request.after);
  std::erase_if(shards, [&](Shard shard) {
    return !after.empty() && shard < static_cast<Shard>(after.front());
  });
  const auto limit = page_size(call.request.limit);
  ReplyTo<C> page;
  std::vector<Shard> skipped;
  auto next = shards.begin();
  while (next != shards.end() && page.rows.size() < limit && page.cursor.empty()) {
    // One message covers a run of shards with the same owner.
    const auto first = next;
    next = std::find_if(first + 1, shards.end(),
                        [&, owner = node.ownership.owner(*first)](Shard shard) {
                          return node.ownership.owner(shard) != owner || !knows_owners(node);
                        });
    auto part = call.request;
    part.limit = limit - page.rows.size();
    auto gathered =
        co_await ask_owners(call, part, std::vector<Shard>(first, next), Unserved::skip);
    for (auto& reply : gathered.parts) {
      std::ranges::move(reply.rows, std::back_inserter(page.rows));
      page.cursor = reply.cursor;
    }
    std::ranges::copy(gathered.missing, std::back_inserter(skipped));
  }
  if (page.cursor.empty() && next != shards.end()) page.cursor = to_cursor(range_of(*next).from);
  page.warnings = warnings_about(node, skipped);
  co_return page;
}

// The executor's step. `scan` takes a shard, a Disk::Visit and the key to start after. `row_for`
// takes a key's name and value, and gives a row or nothing.
template <class C>
ReplyTo<C> list_rows(const Call<C>& call, const auto& scan, const auto& row_for) {
  // Keeps one page of a filtered list from occupying a node for long.
  constexpr std::size_t most_examined = 20'000;
  const auto after = from_cursor(call.request.after);
  ReplyTo<C> page;
  std::size_t examined = 0;
  const auto visit = [&](std::string_view key, std::string_view value) {
    if (auto row = row_for(name_in(key), value)) page.rows.push_back(std::move(*row));
    if (page.rows.size() >= page_size(call.request.limit) || ++examined >= most_examined) {
      page.cursor = to_cursor(key);
    }
    return page.cursor.empty();
  };
  for (const Shard shard : call.shards) {
    if (page.cursor.empty()) scan(shard, visit, after);
  }
  return page;
}

// The same for all of a table.
template <class C>
ReplyTo<C> list_table(const Call<C>& call, Table table, const auto& row_for) {
  const auto scan = [&](Shard shard, const Disk::Visit& visit, std::string_view after) {
    call.node().store.scan(key_of(shard, table), visit, after);
  };
  return list_rows(call, scan, row_for);
}

}  // namespace serene
