#include <fmt/format.h>

#include "actors/control/known_tokens.hpp"
#include "actors/control/routing.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "formats/scan.hpp"
#include "messages/commands/tokens.hpp"
#include "storage/instruction_rows.hpp"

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

Instructions stored_tokens(const Store& store) {
  return instruction_rows::read_all(store, instruction_rows::token_shard, Subject::Kind::token);
}

void serve_store(const Call<StoreTokens>& call) {
  const auto plan = [tokens = call.request.tokens, node = call.self.shared_node()] {
    SubscriptionChange change{.tokens = tokens};
    const auto stored = in_force(stored_tokens(node->store));
    std::erase_if(change.tokens, [&](const auto& named) {
      const auto& token = named.second.token;
      return token && std::ranges::count(stored, token->name, &StoredToken::name) > 0;
    });
    return change;
  };
  call.self.ask(ChangeSubscriptions{.shard = instruction_rows::token_shard, .plan = plan},
                call.then<std::size_t>([](const auto& asked, std::size_t /*feeds*/) {
                  asked.answer(stored_tokens(asked.node().store));
                }));
}

Failure name_is_taken(const std::string& name) {
  return {ErrorCode::usage, "there is already a token " + in_quotes(name) +
                                "; to replace one, add another and then remove the first"};
}

// Answers once every node in reach knows of the change.
template <class C>
void save(const Call<C>& call, const Instructions& change, const typename C::Row& answer) {
  ask_owners(call, StoreTokens{change}, {instruction_rows::token_shard}, Unserved::wait,
             [change, answer](const auto& asked, const auto& gathered) {
               const auto& stored = gathered.parts.front().rows.at(0);
               if (!stored.contains(change.begin()->first)) throw name_is_taken(answer.name);
               learn_tokens(asked.node(), stored);
               exchange_tokens(asked, [asked, answer](auto warnings) {
                 asked.reply({{answer}, std::move(warnings)});
               });
             });
}

template <class C>
void with_tokens(const Call<C>& call, void (*then)(const Call<C>&, const Instructions&)) {
  exchange_tokens(call, [call, then](const auto& /*warnings*/) {
    call.guarded([&] { then(call, value_or_throw(current_tokens(call.node()))); });
  });
}

view::Token shown(const StoredToken& token) {
  return {token.name, token.scope, token.created_at};
}

void list_tokens(const Call<ListTokens>& call, const Instructions& tokens) {
  Reply<view::Token> reply;
  std::ranges::transform(in_force(tokens), std::back_inserter(reply.rows), shown);
  call.reply(reply);
}

void route_list(const Call<ListTokens>& call) {
  with_tokens(call, list_tokens);
}

void add_to(const Call<AddToken>& call, const Instructions& tokens) {
  const auto& [name, scope] = call.request;
  const auto list = in_force(tokens);
  if (name == "api.token" || std::ranges::count(list, name, &StoredToken::name) > 0)
    throw name_is_taken(name);
  if (list.size() >= most_tokens)
    throw Failure{ErrorCode::usage, fmt::format("there may be at most {} tokens", most_tokens)};
  const auto text = "sb_" + to_base64(random_bytes(token_bytes), Base64::url);
  const StoredToken token{name, scope, call.self.now(), sha256(text)};
  save(call, {{instruction_rows::subject_of(token), {.token = token}}}, {name, scope, text});
}

void route_add(const Call<AddToken>& call) {
  constexpr std::size_t longest = 64;
  const auto& name = call.request.name;
  const auto fits = [](char letter) {
    return is_letter(letter) || is_digit(letter) || contains("._-@", {&letter, 1});
  };
  if (name.size() > longest || !std::ranges::all_of(name, fits)) {
    throw Failure{ErrorCode::usage,
                  fmt::format("a token's name has up to {} letters, digits and . _ - @", longest)};
  }
  with_tokens(call, add_to);
}

void remove_from(const Call<RemoveToken>& call, const Instructions& tokens) {
  const auto& name = call.request.name;
  Instructions change;
  for (const auto& token : in_force(tokens)) {
    if (token.name == name) change[instruction_rows::subject_of(token)].ended = true;
  }
  if (change.empty()) throw Failure{ErrorCode::not_found, "there is no token " + in_quotes(name)};
  save(call, change, {name});
}

void route_remove(const Call<RemoveToken>& call) {
  with_tokens(call, remove_from);
}

void route_find(const Call<FindToken>& call) {
  const auto tokens = value_or_throw(current_tokens(call.node()));
  const auto found = tokens.find(instruction_rows::subject_of({.digest = call.request.digest}));
  const auto token = found == tokens.end() ? std::nullopt : found->second.token;
  token ? call.answer(shown(*token)) : call.reply({});
}

}  // namespace

CommandHandlers token_commands() {
  return {handler<ListTokens>(route_list, nullptr),    handler<AddToken>(route_add, nullptr),
          handler<RemoveToken>(route_remove, nullptr), handler<FindToken>(route_find, nullptr),
          handler<StoreTokens>(nullptr, serve_store),  token_exchange_handler()};
}

}  // namespace serene
