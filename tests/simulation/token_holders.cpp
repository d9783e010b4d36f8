#include "tests/simulation/token_holders.hpp"

#include <fmt/format.h>

#include "messages/commands/tokens.hpp"
#include "util/bytes.hpp"
#include "util/codec.hpp"

namespace serene::simulation {

TokenHolders::TokenHolders(World& world, Cluster& cluster) : world_{world}, cluster_{cluster} {
  if (!world.has_api) return;
  world.now_and_then(world.scenario.length / 8, [this] { add(); });
  world.now_and_then(world.scenario.length / 400, [this] { use(); });
}

void TokenHolders::note(audit::Seconds at, const char* what, const std::string& name,
                        const std::optional<TextReply>& reply) {
  world_.log.calls.push_back({.at = at,
                              .end = world_.stamp(),
                              .name = what,
                              .url = name,
                              .error = error_in(reply),
                              .warned = reply && !reply->warnings.empty()});
}

void TokenHolders::add() {
  const auto name = fmt::format("token-{}", ++asked_for_);
  cluster_.execute({"tokens add", {{"name", name}, {"scope", "read"}}},
                   [=, this, at = world_.stamp()](const std::optional<TextReply>& reply) {
                     if (!error_in(reply).empty()) return;
                     note(at, "add token", name, reply);
                     const auto& row = reply->rows.at(0);
                     const auto start = row.find("sb_");
                     tokens_.emplace_back(name, row.substr(start, row.rfind('"') - start));
                     world_.after(world_.dice.between(0ms, world_.scenario.length / 2),
                                  [=, this] { remove(name); });
                   });
}

void TokenHolders::remove(const std::string& name) {
  if (world_.ending()) return;
  cluster_.execute(
      {"tokens remove", {{"name", name}}},
      [=, this, at = world_.stamp()](const auto& reply) { note(at, "remove token", name, reply); });
}

void TokenHolders::use() {
  if (tokens_.empty()) return;
  const auto& [name, text] = world_.dice.one_of(tokens_);
  cluster_.send(command_of(FindToken{sha256(text)}), world_.dice.below(node_count),
                [this, used = name, at = world_.stamp()](const auto& found) {
                  if (!found || !*found) return;
                  const bool works = !decode<ReplyTo<FindToken>>(**found).rows.empty();
                  world_.log.calls.push_back(
                      {at, world_.stamp(), "use token", used, works ? "" : "unauthorized"});
                });
}

}  // namespace serene::simulation
