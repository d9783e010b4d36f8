#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

namespace serene {

// The encoded fields that a newer release has appended to a record.
class UnknownFields {
 public:
  UnknownFields() = default;
  explicit UnknownFields(std::string_view bytes)
      : bytes_{bytes.empty() ? nullptr : std::make_shared<const std::string>(bytes)} {}

  std::string_view bytes() const { return bytes_ ? std::string_view{*bytes_} : ""; }
  bool operator==(const UnknownFields& other) const { return bytes() == other.bytes(); }

 private:
  std::shared_ptr<const std::string> bytes_;  // a pointer, since there are seldom any
};

// Text that may be missing: when it is empty, its JSON is null.
struct OptionalText : std::string {
  using std::string::string;
  OptionalText(std::string text) : std::string{std::move(text)} {}
};

// What the OpenAPI file says of a member. A struct lists any that it has as `member_docs`.
struct MemberDoc {
  std::string_view member;
  std::string_view text;
};

}  // namespace serene

// Names the members that are sent or shown, in order. Other releases read them, so a list only ever
// grows at its end.
#define SERENE_FIELDS(...)                          \
  static constexpr std::string_view field_names() { \
    return #__VA_ARGS__;                            \
  }                                                 \
  auto fields() {                                   \
    return std::tie(__VA_ARGS__);                   \
  }                                                 \
  auto fields() const {                             \
    return std::tie(__VA_ARGS__);                   \
  }

// The same for a stored record, or a part of one. It also keeps the fields that it does not know,
// so that an older node loses nothing by rewriting it.
#define SERENE_RECORD(...)      \
  UnknownFields unknown_fields; \
  SERENE_FIELDS(__VA_ARGS__)
