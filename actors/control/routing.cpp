#include "actors/control/routing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/host/redirects.hpp"

namespace serene {
namespace {

// Keeps one page of a filtered list from occupying a node for long.
constexpr std::size_t most_rows_examined = 20'000;

// One command's way to the owners of some shards.
struct Scatter : std::enable_shared_from_this<Scatter> {
  Scatter(Call asked, Time until, Gather next)
      : call{std::move(asked)}, deadline{until}, then{std::move(next)} {}

  void send(const std::vector<Shard>& shards) {
    std::map<std::string, std::vector<Shard>> by_owner;
    for (const Shard shard : shards) by_owner[call.node().ownership.owner(shard)].push_back(shard);
    unanswered = by_owner.size();
    if (by_owner.empty()) return finish_round();
    for (const auto& [owner, share] : by_owner) {
      call.self.ask_node(owner, Serve{call.command, share}, fetch_timeout,
                         [self = shared_from_this(), share](Result<Served> served) {
                           self->collect(share, std::move(served));
                         });
    }
  }

  void collect(const std::vector<Shard>& share, Result<Served> served) {
    if (!served && served.error().code != ErrorCode::out_of_reach)
      return call.respond(fail(served.error()));
    const auto& unserved = served ? served->declined : share;
    gathered.missing.insert(gathered.missing.end(), unserved.begin(), unserved.end());
    if (served && unserved.size() < share.size())
      gathered.parts.push_back(std::move(served->reply));
    if (--unanswered == 0) finish_round();
  }

  void finish_round() {
    if (gathered.missing.empty() || call.self.now() >= deadline) {
      return call.run([&](const Call&) { then(call, std::move(gathered)); });
    }
    call.self.after(call.node().world.timing.check_every / 5, [self = shared_from_this()] {
      self->send(std::exchange(self->gathered.missing, {}));
    });
  }

  Call call;
  Time deadline;
  Gather then;
  Gathered gathered;
  std::size_t unanswered = 0;
};

std::string describe_missing(const Context& node, const std::vector<Shard>& missing) {
  std::set<std::string> owners;
  for (const Shard shard : missing) owners.insert(node.ownership.owner(shard));
  owners.erase("");
  auto text = fmt::format("{} of {} shards {} unreachable just now", missing.size(), shard_count,
                          missing.size() == 1 ? "is" : "are");
  if (!owners.empty()) text += fmt::format(" (node {})", fmt::join(owners, ", "));
  const auto blocked_reason = node.blocked_reason();
  return blocked_reason ? fmt::format("{}; node {}: {}", text, node.self.name, *blocked_reason)
                        : text;
}

void continue_page(const Call& call, std::vector<Shard> shards, Reply page, Gathered skipped) {
  const auto limit = call.limit();
  if (shards.empty() || page.rows.size() >= limit || !page.cursor.empty()) {
    if (page.cursor.empty() && !shards.empty())
      page.cursor = to_cursor(range_of(shards.front()).from);
    page.warnings = skipped.warnings(call.node());
    return call.respond(std::move(page));
  }
  // One message covers a run of shards with the same owner.
  const auto& ownership = call.node().ownership;
  const auto run_end =
      std::ranges::find_if(shards, [owner = ownership.owner(shards.front()), &ownership](
                                       Shard shard) { return ownership.owner(shard) != owner; });
  std::vector<Shard> run{shards.begin(), std::max(run_end, shards.begin() + 1)};
  shards.erase(shards.begin(), shards.begin() + std::ssize(run));
  auto part = call;
  part.command.arguments["limit"] = std::to_string(limit - page.rows.size());
  ask_owners(part, run, [=](const Call&, Gathered gathered) mutable {
    for (auto& reply : gathered.parts) {
      std::ranges::move(reply.rows, std::back_inserter(page.rows));
      page.cursor = reply.cursor;
    }
    std::ranges::copy(gathered.missing, std::back_inserter(skipped.missing));
    continue_page(call, std::move(shards), std::move(page), std::move(skipped));
  });
}

}  // namespace

std::vector<std::string> Gathered::warnings(const Context& node) const {
  if (missing.empty()) return {};
  return {"the answer is incomplete: " + describe_missing(node, missing)};
}

void ask_owners(const Call& call, const std::vector<Shard>& shards, const Gather& then) {
  std::make_shared<Scatter>(call, call.self.now(), then)->send(shards);
}

void require_owners(const Call& call, const std::vector<Shard>& shards, const Gather& then) {
  const auto& timing = call.node().world.timing;
  const auto takeover = timing.presence + timing.lease + timing.margin + 8 * timing.check_every;
  std::make_shared<Scatter>(call, call.self.now() + takeover,
                            [then](const Call& asked, Gathered gathered) {
                              if (gathered.missing.empty()) return then(asked, std::move(gathered));
                              asked.respond(fail(ErrorCode::unavailable,
                                                 describe_missing(asked.node(), gathered.missing)));
                            })
      ->send(shards);
}

void to_owner(const Call& call, Shard shard) {
  require_owners(call, {shard}, [](const Call& asked, Gathered gathered) {
    asked.respond(std::move(gathered.parts.front()));
  });
}

void to_url_owner(const Call& call) {
  to_owner(call, shard_of(call.url().host()));
}

void ask_nodes(const Call& call, Duration timeout,
               const std::function<void(const Call&, std::vector<NodePart>)>& then) {
  const auto parts = std::make_shared<std::vector<NodePart>>();
  for (const auto& each : call.node().settings.nodes) {
    if (call.command.argument("local") != "true" || each.name == call.node().self.name) {
      parts->push_back({&each});
    }
  }
  const auto unanswered = std::make_shared<std::size_t>(parts->size());
  for (auto& part : *parts) {
    call.self.ask_node(
        part.node->name, Serve{call.command}, timeout,
        [call, then, parts, unanswered, &part](Result<Served> served) {
          part.reply = std::move(served).map([](Served&& all) { return std::move(all.reply); });
          if (--*unanswered > 0) return;
          call.run([&](const Call&) { then(call, std::move(*parts)); });
        });
  }
}

std::vector<std::string> warnings_of(const std::vector<NodePart>& parts) {
  std::vector<std::string> warnings;
  for (const auto& [node, reply] : parts) {
    if (!reply)
      warnings.push_back(fmt::format("node {} is left out: {}", node->name, reply.error().message));
  }
  return warnings;
}

Reply concatenated(const std::vector<NodePart>& parts) {
  Reply all{.warnings = warnings_of(parts)};
  for (const auto& [node, reply] : parts) {
    if (reply) all.rows.insert(all.rows.end(), reply->rows.begin(), reply->rows.end());
  }
  return all;
}

void page_through(const Call& call, std::vector<Shard> shards) {
  const auto after = from_cursor(call.command.argument("after"));
  std::erase_if(shards, [&](Shard shard) {
    return !after.empty() && shard < static_cast<Shard>(after.front());
  });
  continue_page(call, std::move(shards), {}, {});
}

void list_table(const Call& call, Table table, const RowFor& row_for) {
  const auto after = from_cursor(call.command.argument("after"));
  const auto limit = call.limit();
  Reply page;
  std::size_t examined = 0;
  for (const Shard shard : call.shards) {
    call.node().store.scan(
        key_of(shard, table),
        [&](std::string_view key, std::string_view value) {
          if (const auto row = row_for(name_in(key), value)) page.rows.push_back(dump(*row));
          if (page.rows.size() >= limit || ++examined >= most_rows_examined)
            page.cursor = to_cursor(key);
          return page.cursor.empty();
        },
        after);
    if (!page.cursor.empty()) break;
  }
  call.respond(std::move(page));
}

}  // namespace serene
