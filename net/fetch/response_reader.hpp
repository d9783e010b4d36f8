#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "net/fetch/transport.hpp"

namespace serene {

// Gathers one response within its request's limits (R16).
class ResponseReader {
 public:
  static constexpr std::size_t most_header_bytes = 100'000;
  // An unwanted body this small is cheaper to read than a new connection is to make.
  static constexpr std::size_t most_discarded_bytes = 16'384;

  explicit ResponseReader(const HttpRequest& request) : request_{request} {}

  // These return false when no more should be read.
  bool add_header_line(std::string_view line);
  bool add_body(std::string_view piece);

  bool has_head() const { return has_head_; }
  // Such as "UTF-8". Browsers then take the body as it comes.
  bool has_unknown_coding() const { return has_unknown_coding_; }
  // Whether the answer is known, whatever happens to the connection now.
  bool has_enough() const { return has_head_ && (!response_.successful() || response_.cut_short); }
  // The limit that the response broke, if any.
  const std::optional<Error>& refusal() const { return refusal_; }
  static Error oversized_head();

  HttpResponse take() { return std::move(response_); }

 private:
  void add_field(std::string_view line);
  bool end_head();
  bool refuse(Error error);
  Error oversized_body() const;

  const HttpRequest& request_;
  HttpResponse response_;
  std::optional<Error> refusal_;
  std::size_t header_bytes_ = 0;
  std::size_t discarded_bytes_ = 0;
  bool has_head_ = false;
  bool has_unknown_coding_ = false;
};

}  // namespace serene
