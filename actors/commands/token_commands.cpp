#include <fmt/format.h>

#include "actors/commands/known_tokens.hpp"
#include "actors/commands/routing.hpp"
#include "formats/text/scan.hpp"
#include "messages/commands/tokens.hpp"
#include "storage/instruction_rows.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_tokens = 1000;
constexpr std::size_t token_bytes = 32;

// The part of the token shard's owner. It may be repeated.
struct StoreTokens {
  static constexpr std::string_view command = "store tokens";
  using Row = Instructions;  // all that it has afterwards
  Instructions tokens;
  SERENE_FIELDS(tokens)
};

// Oldest first.
std::vector<StoredToken> in_force(const Instructions& tokens) {
  std::vector<StoredToken> list;
  for (const auto& [subject, instruction] : tokens) {
    if (instruction.token) list.push_back(*instruction.token);
  }
  std::ranges::stable_sort(list, {}, &StoredToken::created_at);
  return list;
}

Task<ReplyTo<StoreTokens>> serve_store(const Call<StoreTokens>& call) {
  using instruction_rows::token_shard;
  co_await call.ask(ChangeSubscriptions{token_shard, {.tokens = call.request.tokens}});
  co_return call.reply_with(
      instruction_rows::read_all(call.node().store, token_shard, Subject::Kind::token));
}

Failure name_is_taken(const std::string& name) {
  return {ErrorCode::usage, "there is already a token " + in_quotes(name) +
                                "; to replace one, add another and then remove the first"};
}

// Answers once every node in reach knows of the change.
template <class C>
Task<ReplyTo<C>> save(const Call<C>& call, const Instructions& change,
                      const typename C::Row& answer) {
  const auto stored = co_await ask_owners(call, StoreTokens{change},
                                          {instruction_rows::token_shard}, Unserved::wait);
  if (!stored.row().contains(change.begin()->first)) throw name_is_taken(answer.name);
  learn_tokens(call.node(), stored.row());
  auto warnings = co_await exchange_tokens(call);
  co_return {{answer}, std::move(warnings)};
}

Task<std::vector<StoredToken>> ask_for_tokens(const BasicCall& call) {
  co_await exchange_tokens(call);
  co_return in_force(value_or_throw(current_tokens(call.node())));
}

Task<ReplyTo<ListTokens>> route_list(const Call<ListTokens>& call) {
  Reply<view::Token> reply;
  const auto tokens = co_await ask_for_tokens(call);
  const auto used_at = call.node().tokens.get().used_at;
  for (const auto& token : tokens) {
    reply.rows.push_back({token.name, token.scope, token.created_at});
    if (used_at.contains(token.digest)) reply.rows.back().last_used_at = used_at.at(token.digest);
  }
  co_return reply;
}

Task<ReplyTo<AddToken>> route_add(const Call<AddToken>& call) {
  constexpr std::size_t longest = 64;
  const auto& [name, scope] = call.request;
  const auto fits = [](char letter) {
    return is_letter(letter) || is_digit(letter) || contains("._-@", {&letter, 1});
  };
  if (name.size() > longest || !std::ranges::all_of(name, fits)) {
    throw Failure{ErrorCode::usage,
                  fmt::format("a token's name has up to {} letters, digits and . _ - @", longest)};
  }
  const auto list = co_await ask_for_tokens(call);
  if (name == "api.token" || std::ranges::count(list, name, &StoredToken::name) > 0)
    throw name_is_taken(name);
  if (list.size() >= most_tokens)
    throw Failure{ErrorCode::usage,
                  fmt::format("there may be at most {} tokens; remove one first", most_tokens)};
  const auto text = "sb_" + to_base64(random_bytes(token_bytes), Base64::url);
  const StoredToken token{name, scope, call.self.now(), sha256(text)};
  co_return co_await save(call, {{instruction_rows::subject_of(token), {.token = token}}},
                          {name, scope, text});
}

Task<ReplyTo<RemoveToken>> route_remove(const Call<RemoveToken>& call) {
  const auto& name = call.request.name;
  Instructions change;
  for (const auto& token : co_await ask_for_tokens(call)) {
    if (token.name == name) change[instruction_rows::subject_of(token)].ended = true;
  }
  if (change.empty())
    throw Failure{ErrorCode::not_found,
                  "there is no token " + in_quotes(name) + "; `tokens` lists them"};
  co_return co_await save(call, change, {name});
}

ReplyTo<FindToken> route_find(const Call<FindToken>& call) {
  return find_token(call.node(), call.request);
}

}  // namespace

CommandHandlers token_commands() {
  return {handler<ListTokens>(route_list, nullptr),    handler<AddToken>(route_add, nullptr),
          handler<RemoveToken>(route_remove, nullptr), handler<FindToken>(route_find, nullptr),
          handler<StoreTokens>(nullptr, serve_store),  token_exchange_handler()};
}

}  // namespace serene
