#pragma once

#include "messages/commands/events.hpp"
#include "model/tokens.hpp"

namespace serene {

namespace view {

struct Token {
  std::string name;
  Scope scope = Scope::read;
  std::optional<Time> created_at;
  std::optional<Time> last_used_at;
  SERENE_FIELDS(name, scope, created_at, last_used_at)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"last_used_at", "On any node, to within a minute."}});
};

struct NewToken {
  std::string name;
  Scope scope = Scope::read;
  std::string token;
  SERENE_FIELDS(name, scope, token)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"token", "It is never shown again."}});
};

}  // namespace view

inline Parameter token_parameter() {
  return {"name", Form::positional, "NAME",
          "the token's name, which the log gives for its changes"};
}

struct ListTokens {
  static constexpr std::string_view command = "tokens";
  using Row = view::Token;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "List the tokens of the HTTP API",
            .route = {"GET", "/v1/tokens", "listTokens"},
            .list = "tokens",
            .columns = {"name", "scope", "created_at", "last_used_at"}};
  }
};

struct AddToken {
  static constexpr std::string_view command = "tokens add";
  using Row = view::NewToken;
  std::string name;
  Scope scope = Scope::read;
  SERENE_FIELDS(name, scope)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Make a token, and show it once",
            .example = "reader --scope mirror",
            .parameters = {sets<&AddToken::name>(token_parameter()),
                           sets<&AddToken::scope>({"scope", Form::required_option, "SCOPE",
                                                   "what it may do", choices_of<Scope>()})},
            .route = {"POST", "/v1/tokens", "addToken"}};
  }
};

struct RemoveToken {
  static constexpr std::string_view command = "tokens remove";
  using Row = view::Removed;
  std::string name;
  SERENE_FIELDS(name)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Revoke a token",
            .example = "reader",
            .parameters = {sets<&RemoveToken::name>(token_parameter())},
            .route = {"DELETE", "/v1/tokens", "removeToken"},
            .confirmation = [](const MemberText& text) {
              return "Revoked the token " + text("name") + ".";
            }};
  }
};

// Gives no row for a token that is unknown.
struct FindToken {
  static constexpr std::string_view command = "find token";
  using Row = view::Token;
  std::string digest;
  SERENE_FIELDS(digest)
};

using TokenCommands = CommandList<ListTokens, AddToken, RemoveToken>;

}  // namespace serene
