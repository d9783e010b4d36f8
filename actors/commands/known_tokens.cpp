#include "actors/commands/known_tokens.hpp"

#include <spdlog/spdlog.h>

#include "actors/cluster/clock_sync.hpp"
#include "actors/commands/routing.hpp"
#include "actors/runtime/etcd.hpp"
#include "actors/subscriptions/etcd_records.hpp"
#include "net/signing/secret_files.hpp"
#include "storage/instruction_rows.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using instruction_rows::token_shard;

constexpr int exchanges_missed_at_most = 4;

struct ExchangeTokens {
  static constexpr std::string_view command = "exchange tokens";
  using Row = KnownTokens;
  Instructions known;
  SERENE_FIELDS(known)
};

using Uses = decltype(KnownTokens::used_at);

std::filesystem::path file_of(const Context& node, const char* ending = ".tokens") {
  return node.settings().secrets / ("node-" + node.self.name + ending);
}

Result<Nothing> save(const Context& node, const std::filesystem::path& file,
                     const std::string& bytes) {
  if (node.settings().secrets.empty()) return Nothing{};
  return attempt([&] {
    LockedFolder{node.settings().secrets}.write(file, bytes, LockedFolder::owner_only);
    return Nothing{};
  });
}

template <class T>
Result<T> load(const Context& node, const std::filesystem::path& file) {
  return attempt([&] {
    const auto bytes = node.settings().secrets.empty() ? std::nullopt : read_secret(file);
    return bytes ? decode<T>(*bytes) : T{};
  });
}

// A use within a minute of the last is not worth a write.
void learn_uses(Context& node, const Uses& uses) {
  node.tokens.update([&](KnownTokens& known) {
    bool changed = false;
    for (const auto& [digest, at] : uses) {
      if (at < known.used_at[digest] + 1min) continue;
      known.used_at[digest] = at;
      changed = true;
    }
    // A token must work even if this fails.
    if (changed) std::ignore = save(node, file_of(node, ".token-uses"), encode(known.used_at));
  });
}

ReplyTo<ExchangeTokens> serve_exchange(const Call<ExchangeTokens>& call) {
  auto& node = call.node();
  learn_tokens(node, call.request.known);
  learn_tokens(node, instruction_rows::read_all(node.store, token_shard, Subject::Kind::token));
  return call.reply_with(node.tokens.get());
}

// Gives whether etcd answered.
Task<bool> learn_from_etcd(Actor& self) {
  auto& node = self.node();
  if (!node.clustered() || node.health.has(Problem::etcd_out_of_reach)) co_return false;
  const auto& etcd = node.settings().etcd;
  const auto rows = co_await read_etcd(self, {etcd_records::tokens_prefix(etcd)});
  if (!rows) co_return false;
  learn_tokens(node, etcd_records::instructions_in(etcd, token_shard, *rows));
  learn_tokens(node, etcd_records::old_tokens_in(etcd, *rows).value_or(Instructions{}));
  co_return true;
}

Task<> keep_exchanging(Actor& router) {
  auto& node = router.node();
  const auto& timing = node.environment.timing;
  // Until then, it may not have met the nodes that are running.
  if (node.clustered()) co_await clock_settled(router);
  while (true) {
    co_await exchange_tokens({router});
    // The shard may have been restored, or rebuilt, without some of them. If this fails, it is
    // repeated after the next exchange.
    if (auto known = node.tokens.get().instructions;
        !known.empty() && node.ownership.may_start(token_shard, node.now())) {
      router.ask(ChangeSubscriptions{token_shard, {.found = std::move(known)}});
    }
    if (!node.clustered()) co_return;
    co_await router.sleep(current_tokens(node) ? timing.reply : timing.check_every);
  }
}

}  // namespace

void learn_tokens(Context& node, const Instructions& tokens) {
  node.tokens.update([&](KnownTokens& known) {
    if (!take_later(known.instructions, tokens) && known.saved) return;
    const auto saved = save(node, file_of(node), encode(known.instructions));
    if (std::exchange(known.saved, saved.has_value()) && !saved)
      spdlog::error("tokens_not_saved error={}", in_quotes(saved.error().message));
  });
}

Task<std::vector<std::string>> exchange_tokens(const BasicCall& call) {
  auto& node = call.node();
  const auto asked_at = node.now();
  const bool heard_etcd = co_await learn_from_etcd(call.self);
  const auto reply =
      concatenated(co_await ask_nodes(call, ExchangeTokens{node.tokens.get().instructions},
                                      /*only_this_node=*/false, node.environment.timing.reply));
  auto current_at = heard_etcd || reply.warnings.empty() ? std::optional{asked_at} : std::nullopt;
  for (const auto& theirs : reply.rows) {
    learn_tokens(node, theirs.instructions);
    learn_uses(node, theirs.used_at);
    current_at = std::max(current_at, theirs.current_at);
  }
  node.tokens.update([&](KnownTokens& known) { known.current_at = current_at; });
  co_return reply.warnings;
}

void start_token_exchange(Actor& router) {
  auto& node = router.node();
  learn_uses(node, load<Uses>(node, file_of(node, ".token-uses")).value_or(Uses{}));
  if (const auto loaded = load<Instructions>(node, file_of(node))) {
    node.tokens.update([&](KnownTokens& known) { take_later(known.instructions, *loaded); });
  } else {
    spdlog::error("tokens_not_read file={} error={}", in_quotes(file_of(node).string()),
                  in_quotes(loaded.error().message));
  }
  if (node.self.api) router.in_background(keep_exchanging(router));
}

Result<Instructions> current_tokens(const Context& node) {
  auto [instructions, current_at, saved, used_at] = node.tokens.get();
  const auto longest = exchanges_missed_at_most * node.environment.timing.reply;
  if (current_at && (!node.clustered() || node.now() < *current_at + longest)) return instructions;
  return fail(ErrorCode::unavailable,
              "this node cannot tell which tokens are in force until it hears from etcd or from "
              "every other node; api.token still works");
}

ReplyTo<FindToken> find_token(Context& node, const FindToken& wanted) {
  const auto tokens = value_or_throw(current_tokens(node));
  const auto found = tokens.find(instruction_rows::subject_of({.digest = wanted.digest}));
  const auto token = found == tokens.end() ? std::nullopt : found->second.token;
  if (!token) return {};
  learn_uses(node, {{token->digest, node.now()}});
  return {{{token->name, token->scope, token->created_at, node.now()}}};
}

CommandHandler token_exchange_handler() {
  return handler<ExchangeTokens>(nullptr, serve_exchange);
}

}  // namespace serene
