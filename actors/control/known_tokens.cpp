#include "actors/control/known_tokens.hpp"

#include <spdlog/spdlog.h>

#include "actors/control/routing.hpp"
#include "actors/subscriptions/etcd_records.hpp"
#include "base/text.hpp"
#include "net/signing/secret_files.hpp"
#include "storage/instruction_rows.hpp"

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

std::filesystem::path file_of(const Context& node) {
  return node.settings().secrets / ("node-" + node.self.name + ".tokens");
}

Result<Nothing> save(const Context& node, const Instructions& tokens) {
  if (node.settings().secrets.empty()) return Nothing{};
  return attempt([&] {
    LockedFolder{node.settings().secrets}.write(file_of(node), encode(tokens),
                                                LockedFolder::owner_only);
    return Nothing{};
  });
}

void serve_exchange(const Call<ExchangeTokens>& call) {
  auto& node = call.node();
  learn_tokens(node, call.request.known);
  learn_tokens(node, instruction_rows::read_all(node.store, token_shard, Subject::Kind::token));
  call.answer(node.tokens.get());
}

// Gives whether etcd answered.
void ask_etcd(Actor& self, const std::function<void(bool)>& then) {
  auto& node = self.node();
  if (!node.clustered() || node.etcd_lost) return then(false);
  const auto& etcd = node.settings().etcd;
  node.environment.coordinator->read(
      {etcd_records::tokens_prefix(etcd)},
      self.resuming<etcd_records::Rows>([&node, &etcd, then](const auto& rows) {
        if (!rows) return then(false);
        learn_tokens(node, etcd_records::instructions_in(etcd, token_shard, *rows));
        learn_tokens(node, etcd_records::old_tokens_in(etcd, *rows).value_or(Instructions{}));
        then(true);
      }));
}

void keep_exchanging(Actor& router) {
  const auto& timing = router.node().environment.timing;
  // Until then, it may not have met the nodes that are running.
  if (router.node().clustered() && !router.node().clock_settled)
    return router.after(timing.check_every / 10, [&router] { keep_exchanging(router); });
  const BasicCall call{router, {}, [](const auto& /*nobody asked*/) {}};
  exchange_tokens(call, [&router, &timing](const auto& /*warnings*/) {
    auto& node = router.node();
    // The shard may have been restored, or rebuilt, without some of them.
    if (auto known = node.tokens.get().instructions;
        !known.empty() && node.ownership.may_start(token_shard, node.now())) {
      router.ask(ChangeSubscriptions{token_shard, {.found = std::move(known)}},
                 [](const auto& /*or else after the next exchange*/) {});
    }
    if (!node.clustered()) return;
    router.after(current_tokens(node) ? timing.reply : timing.check_every,
                 [&router] { keep_exchanging(router); });
  });
}

}  // namespace

void learn_tokens(Context& node, const Instructions& tokens) {
  node.tokens.update([&](KnownTokens& known) {
    if (!take_later(known.instructions, tokens) && known.saved) return;
    const auto saved = save(node, known.instructions);
    if (std::exchange(known.saved, saved.has_value()) && !saved)
      spdlog::error("tokens_not_saved error={}", in_quotes(saved.error().message));
  });
}

void exchange_tokens(const BasicCall& call,
                     const std::function<void(std::vector<std::string>)>& then) {
  ask_etcd(call.self, [call, then, asked_at = call.self.now()](bool heard_etcd) {
    const auto gather = [=](const auto& asked, const auto& parts) {
      auto& node = asked.node();
      auto [answers, warnings, cursor] = concatenated(parts);
      auto current_at = heard_etcd || warnings.empty() ? std::optional{asked_at} : std::nullopt;
      for (const auto& theirs : answers) {
        learn_tokens(node, theirs.instructions);
        current_at = std::max(current_at, theirs.current_at);
      }
      node.tokens.update([&](KnownTokens& known) { known.current_at = current_at; });
      then(std::move(warnings));
    };
    ask_nodes(Call<ExchangeTokens>{call, {call.node().tokens.get().instructions}},
              /*only_this_node=*/false, call.node().environment.timing.reply, gather);
  });
}

void start_token_exchange(Actor& router) {
  auto& node = router.node();
  const auto loaded = attempt([&] {
    const auto bytes = node.settings().secrets.empty() ? std::nullopt : read_secret(file_of(node));
    return bytes ? decode<Instructions>(*bytes) : Instructions{};
  });
  if (loaded) {
    node.tokens.update([&](KnownTokens& known) { take_later(known.instructions, *loaded); });
  } else {
    spdlog::error("tokens_not_read file={} error={}", in_quotes(file_of(node).string()),
                  in_quotes(loaded.error().message));
  }
  if (node.self.api) keep_exchanging(router);
}

Result<Instructions> current_tokens(const Context& node) {
  auto [instructions, current_at, saved] = node.tokens.get();
  const auto longest = exchanges_missed_at_most * node.environment.timing.reply;
  if (current_at && (!node.clustered() || node.now() < *current_at + longest)) return instructions;
  return fail(ErrorCode::unavailable,
              "this node cannot tell which tokens are in force until it hears from etcd or from "
              "every other node; api.token still works");
}

CommandHandler token_exchange_handler() {
  return handler<ExchangeTokens>(nullptr, serve_exchange);
}

}  // namespace serene
