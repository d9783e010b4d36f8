#pragma once

#include <algorithm>

#include "actors/control/routing.hpp"

// Lists a table of many shards in key order, a page at a time, for a request with `limit` and
// `after`.
namespace serene {

// Asks the owners of the remaining shards in turn, until the page is full.
template <class C>
void continue_page(const Call<C>& call, std::vector<Shard> shards, ReplyTo<C> page,
                   std::vector<Shard> skipped) {
  const auto limit = page_size(call.request.limit);
  if (shards.empty() || page.rows.size() >= limit || !page.cursor.empty()) {
    if (page.cursor.empty() && !shards.empty())
      page.cursor = to_cursor(range_of(shards.front()).from);
    page.warnings = warnings_about(call.node(), skipped);
    return call.reply(page);
  }
  // One message covers a run of shards with the same owner.
  const auto& ownership = call.node().ownership;
  const auto has_another_owner = [&, owner = ownership.owner(shards.front())](Shard shard) {
    return ownership.owner(shard) != owner || !knows_owners(call.node());
  };
  const auto run_end = std::find_if(shards.begin() + 1, shards.end(), has_another_owner);
  const std::vector<Shard> run{shards.begin(), run_end};
  shards.erase(shards.begin(), run_end);

  auto part = call.request;
  part.limit = limit - page.rows.size();
  ask_owners(call, part, run, Unserved::skip,
             [=](const Call<C>& asked, Gathered<ReplyTo<C>> gathered) mutable {
               for (auto& reply : gathered.parts) {
                 std::ranges::move(reply.rows, std::back_inserter(page.rows));
                 page.cursor = reply.cursor;
               }
               std::ranges::copy(gathered.missing, std::back_inserter(skipped));
               continue_page(asked, std::move(shards), std::move(page), std::move(skipped));
             });
}

// The router's step.
template <class C>
void page_through(const Call<C>& call, std::vector<Shard> shards) {
  const auto after = from_cursor(call.request.after);
  std::erase_if(shards, [&](Shard shard) {
    return !after.empty() && shard < static_cast<Shard>(after.front());
  });
  continue_page(call, std::move(shards), {}, {});
}

// The executor's step. `scan` takes a shard, a Disk::Visit and the key to start after. `row_for`
// takes a key's name and value, and gives a row or nothing.
template <class C>
void list_rows(const Call<C>& call, const auto& scan, const auto& row_for) {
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
  call.reply(page);
}

// The same for all of a table.
template <class C>
void list_table(const Call<C>& call, Table table, const auto& row_for) {
  const auto scan = [&](Shard shard, const Disk::Visit& visit, std::string_view after) {
    call.node().store.scan(key_of(shard, table), visit, after);
  };
  list_rows(call, scan, row_for);
}

}  // namespace serene
