#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"

// A view is a struct that outside programs see as JSON. Its name is that of its schema in the
// OpenAPI file, and its SERENE_FIELDS are its members, so none of them may be renamed. A type that
// is shown as another has a `view_of`.
namespace serene {

// A member that is left out of the JSON, instead of being null, when it has no value.
template <class T>
struct Omitted : std::optional<T> {
  using std::optional<T>::optional;
};

// A member whose own members appear in its place.
template <class T>
struct Inlined : T {};

// A member that always has this text.
template <const std::string_view& text>
struct Constant {};

// A member that is always true.
struct Yes {
  SERENE_FIELDS()
};

namespace view {

struct Error {
  ErrorCode code = ErrorCode::unavailable;
  std::string message;
  Omitted<Time> retry_at;
  Omitted<std::vector<std::string>> candidates;
  Omitted<std::vector<AnnouncedFeed>> feeds;
  Omitted<int> http_status;
  SERENE_FIELDS(code, message, retry_at, candidates, feeds, http_status)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"candidates",
                                 "With not_a_feed, the feeds that the page announces. With "
                                 "not_found, subscribed feeds that nearly match."},
                                {"feeds", "The same, with their titles and types."},
                                {"http_status", "Of the publisher's answer, if one came."}});
};

// The body of every refusal.
struct Failure {
  Error error;
  SERENE_FIELDS(error)
};

}  // namespace view

inline view::Error view_of(const Error& error) {
  view::Error shown{error.code, error.message};
  if (error.retry_at) shown.retry_at = *error.retry_at;
  if (error.http_status != 0) shown.http_status = error.http_status;
  if (error.code == ErrorCode::not_a_feed) {
    shown.candidates = error.candidates;
    shown.feeds = error.feeds;
  }
  if (error.code == ErrorCode::not_found && !error.candidates.empty())
    shown.candidates = error.candidates;
  return shown;
}

// An HTTP status, which records hold as zero when no answer came.
inline std::optional<int> unless_zero(int status) {
  return status == 0 ? std::nullopt : std::optional{status};
}

}  // namespace serene
