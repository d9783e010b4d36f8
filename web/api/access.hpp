#pragma once

#include "messages/commands/table.hpp"
#include "messages/commands/tokens.hpp"
#include "util/http.hpp"

namespace serene {

// A browser repeats Basic credentials for any page that asks, so only the mirror takes them.
enum class Schemes : std::uint8_t { bearer, bearer_or_basic };

// Who sent a request, by its token.
class Access {
 public:
  Access(const std::string& admin_token, Execute execute);

  // Throws Failure if the token is missing or unknown, or cannot be checked just now.
  view::Token identify(const Headers& headers, Schemes schemes = Schemes::bearer) const;

 private:
  std::string admin_digest_;
  Execute execute_;
};

// Throws Failure (forbidden).
void require_scope(const view::Token& token, Scope needed);

Scope scope_needed(const CommandSpec& operation, const Arguments& arguments);

// Logs an operation that changes something, with the name of its token and how it ended.
void log_change(const view::Token& token, const CommandSpec& operation, const Arguments& arguments,
                int status);

}  // namespace serene
