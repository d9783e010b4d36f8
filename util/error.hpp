#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

#include "util/enum_names.hpp"
#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

// Stored by number: append only.
enum class ErrorCode : std::uint8_t {
  unavailable,
  bad_url,
  not_found,
  robots_disallowed,
  not_a_feed,
  http_error,
  rate_limited,
  bot_challenge,
  blocked_address,
  host_paused,
  too_large,
  timeout,
  dns,
  tls,
  connect,
  redirect_loop,
  usage,
  bad_config,
  bad_file,
  no_node,
  unauthorized,
  // Between nodes only: the shard is moving or its owner is silent, so asking again may work.
  out_of_reach,
  unreadable,  // a parser crashed or passed its limits
  // Within a node only: it has no room for a response.
  out_of_memory,
  forbidden,
  // To clients only: the publisher answered 401, 403, 404 or 410, so asking again will not help.
  feed_unauthorized,
  feed_forbidden,
  feed_not_found,
  feed_gone,
};

// Programs see out_of_reach and out_of_memory as unavailable.
constexpr auto names_of(ErrorCode /*code*/) {
  return named("unavailable", "bad_url", "not_found", "robots_disallowed", "not_a_feed",
               "http_error", "rate_limited", "bot_challenge", "blocked_address", "host_paused",
               "too_large", "timeout", "dns", "tls", "connect", "redirect_loop", "usage",
               "bad_config", "bad_file", "no_node", "unauthorized", "unavailable", "unreadable",
               "unavailable", "forbidden", "feed_unauthorized", "feed_forbidden", "feed_not_found",
               "feed_gone");
}

// A fault of the node's own, for which no publisher is to blame (R3).
constexpr bool is_our_fault(ErrorCode code) {
  return code == ErrorCode::unavailable || code == ErrorCode::out_of_reach ||
         code == ErrorCode::out_of_memory;
}

// A feed that an HTML page announces.
struct AnnouncedFeed {
  std::string url;
  OptionalText title;
  OptionalText type;
  SERENE_RECORD(url, title, type)
};

struct Error {
  ErrorCode code = ErrorCode::unavailable;
  std::string message;
  std::optional<Time> retry_at;         // when asking again may succeed
  std::vector<std::string> candidates;  // the feeds that an HTML page announces
  std::vector<AnnouncedFeed> feeds;     // the same, with their titles
  int http_status = 0;                  // of the answer that is refused
  SERENE_RECORD(code, message, retry_at, candidates, feeds, http_status)
};

template <class T>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) {
  return tl::unexpected<Error>{std::move(error)};
}

inline tl::unexpected<Error> fail(ErrorCode code, std::string message) {
  return fail(Error{code, std::move(message)});
}

// For faults that the caller cannot work around, such as a port in use. Expected ones are Results.
class Failure : public std::runtime_error {
 public:
  explicit Failure(Error error) : std::runtime_error{error.message}, error_{std::move(error)} {}
  Failure(ErrorCode code, std::string message) : Failure{Error{code, std::move(message)}} {}

  const Error& error() const { return error_; }

 private:
  Error error_;
};

// The value of a Result that only says whether something worked.
struct Nothing {
  SERENE_FIELDS()
};

template <class T>
T value_or_throw(Result<T> result) {
  if (!result) throw Failure{std::move(result.error())};
  return std::move(*result);
}

// What `step` returns, or the error of the Failure that it throws.
auto attempt(const auto& step) -> Result<decltype(step())> {
  try {
    return step();
  } catch (const Failure& failure) {
    return fail(failure.error());
  }
}

}  // namespace serene
