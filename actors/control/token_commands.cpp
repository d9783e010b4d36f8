#include <fmt/format.h>

#include "actors/control/routing.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "formats/scan.hpp"
#include "messages/commands/tokens.hpp"

// A cluster keeps its tokens in etcd, and each node remembers them. A single node has its store.
namespace serene {
namespace {

constexpr std::size_t most_tokens = 1000;
constexpr std::size_t token_bytes = 32;
// A node that missed the word of a change learns of it this much later.
constexpr Duration remembered_for = 5s;

// Tells a node of a change.
struct TakeTokens {
  static constexpr std::string_view command = "take tokens";
  using Row = Nothing;
  TokenList list;
  SERENE_FIELDS(list)
};

std::string key_in_etcd(const Context& node) {
  return node.settings().etcd.prefix + "tokens";
}

// A slow read must not undo a change that the node has been told of since.
void remember(Context& node, TokenList list, Time asked_at) {
  node.tokens.update([&](KnownTokens& known) {
    if (asked_at >= known.read_at) known = {std::move(list), asked_at};
  });
}

void load(const BasicCall& call, const Then<TokenList>& then) {
  auto& node = call.node();
  if (!node.clustered())
    return then(node.store.read<TokenList>(0, Table::tokens, "").value_or(TokenList{}));
  using Rows = std::vector<Coordinator::Row>;
  node.environment.coordinator->read(
      {key_in_etcd(node)},
      call.self.resuming<Rows>([&node, then, asked_at = node.now()](const Result<Rows>& rows) {
        if (!rows) return then(fail(rows.error()));
        auto list = rows->empty() ? TokenList{} : decode<TokenList>(rows->front().value);
        list.revision = rows->empty() ? 0 : rows->front().revision;
        remember(node, list, asked_at);
        then(std::move(list));
      }));
}

template <class C>
void save(const Call<C>& call, const TokenList& list, const typename C::Row& answer) {
  auto& node = call.node();
  if (!node.clustered()) {
    Change change{0};
    change.put(Table::tokens, "", list);
    value_or_throw(node.store.write(std::move(change)));
    return call.self.when_synced(call.template then<Nothing>(
        [answer](const auto& asked, Nothing) { asked.answer(answer); }));
  }
  const auto tell_nodes = [list, answer](const Call<C>& asked, std::int64_t revision) {
    if (revision == 0)
      throw Failure{ErrorCode::unavailable, "the tokens were changed meanwhile; try again"};
    ask_nodes(Call<TakeTokens>{asked, {{list.tokens, revision}}}, /*only_this_node=*/false,
              asked.node().environment.timing.reply,
              [asked, answer](const auto& /*told*/, const auto& parts) {
                asked.reply({{answer}, concatenated(parts).warnings});
              });
  };
  const auto key = key_in_etcd(node);
  node.environment.coordinator->write(
      {.guard = {{key, list.revision}}, .puts = {{key, encode(list)}}},
      call.self.resuming(call.template then<std::int64_t>(tell_nodes)));
}

void serve_take(const Call<TakeTokens>& call) {
  const auto& list = call.request.list;
  // Two changes may be told out of order.
  call.node().tokens.update([&](KnownTokens& known) {
    if (list.revision > known.list.revision) known = {list, call.self.now()};
  });
  call.reply({});
}

view::Token shown(const StoredToken& token) {
  return {token.name, token.scope, token.created_at};
}

void route_list(const Call<ListTokens>& call) {
  load(call, call.then<TokenList>([](const auto& asked, const TokenList& list) {
    Reply<view::Token> reply;
    std::ranges::transform(list.tokens, std::back_inserter(reply.rows), shown);
    asked.reply(reply);
  }));
}

void add_to(const Call<AddToken>& call, TokenList list) {
  const auto& [name, scope] = call.request;
  if (name == "api.token" || std::ranges::count(list.tokens, name, &StoredToken::name) > 0) {
    throw Failure{ErrorCode::usage, "there is already a token " + in_quotes(name) +
                                        "; to replace one, add another and then remove the first"};
  }
  if (list.tokens.size() >= most_tokens)
    throw Failure{ErrorCode::usage, fmt::format("there may be at most {} tokens", most_tokens)};
  const auto token = "sb_" + to_base64(random_bytes(token_bytes), Base64::url);
  list.tokens.push_back({name, scope, call.self.now(), sha256(token)});
  save(call, list, {name, scope, token});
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
  load(call, call.then<TokenList>(add_to));
}

void route_remove(const Call<RemoveToken>& call) {
  load(call, call.then<TokenList>([](const auto& asked, TokenList list) {
    const auto& name = asked.request.name;
    if (std::erase_if(list.tokens,
                      [&name](const StoredToken& token) { return token.name == name; }) == 0) {
      throw Failure{ErrorCode::not_found, "there is no token " + in_quotes(name)};
    }
    save(asked, list, {name});
  }));
}

void route_find(const Call<FindToken>& call) {
  // While etcd is away, the application must still be able to read.
  const auto answer = [call](const Result<TokenList>& loaded) {
    const auto known = call.node().tokens.get();
    if (!loaded && known.read_at == Time{})
      return call.respond(
          fail(ErrorCode::unavailable, "this node has not yet read the tokens from etcd"));
    const auto& tokens = loaded ? loaded->tokens : known.list.tokens;
    const auto found = std::ranges::find(tokens, call.request.digest, &StoredToken::digest);
    found == tokens.end() ? call.reply({}) : call.answer(shown(*found));
  };
  const auto& node = call.node();
  const bool from_memory =
      node.clustered() &&
      (node.etcd_lost || node.now() < node.tokens.get().read_at + remembered_for);
  from_memory ? answer(fail(Error{})) : load(call, answer);
}

}  // namespace

CommandHandlers token_commands() {
  return {handler<ListTokens>(route_list, nullptr), handler<AddToken>(route_add, nullptr),
          handler<RemoveToken>(route_remove, nullptr), handler<FindToken>(route_find, nullptr),
          handler<TakeTokens>(nullptr, serve_take)};
}

}  // namespace serene
