#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "net/fetch/decompressor.hpp"
#include "net/fetch/transport.hpp"

namespace serene {

Error out_of_budget();

// Gathers one response within its request's limits (R16).
class ResponseReader {
 public:
  static constexpr std::size_t most_header_bytes = 100'000;
  // An unwanted body this small is cheaper to read than a new connection is to make.
  static constexpr std::size_t most_discarded_bytes = 16'384;

  // Asked before body bytes are kept; false means that the node has no room for them.
  using Reserve = std::function<bool(std::size_t bytes)>;

  ResponseReader(const HttpRequest& request, Reserve reserve)
      : request_{request}, reserve_{std::move(reserve)} {}

  // These return false when no more should be read.
  bool add_header_line(std::string_view line);
  bool add_body(std::string_view piece);

  bool has_head() const { return has_head_; }
  bool is_within_compressed_stream() const { return stream_ == Decompressor::State::going; }
  // Whether the answer is known, whatever happens to the connection now.
  bool has_enough() const { return has_head_ && (!response_.successful() || response_.cut_short); }
  // Why the response was not read to its end, if that is a failure.
  const std::optional<Error>& refusal() const { return refusal_; }
  static Error oversized_head();

  HttpResponse take() { return std::move(response_); }

 private:
  void add_field(std::string_view line);
  bool end_head();
  bool decompress(std::string_view piece);
  bool keep(std::string_view piece);
  bool refuse(Error error);
  Error oversized_body() const;

  const HttpRequest& request_;
  Reserve reserve_;
  std::unique_ptr<Decompressor> decompressor_;  // null for a body that is taken as it comes
  HttpResponse response_;
  std::optional<Error> refusal_;
  std::size_t header_bytes_ = 0;
  std::size_t discarded_bytes_ = 0;
  bool has_head_ = false;
  Decompressor::State stream_ = Decompressor::State::whole;
};

}  // namespace serene
