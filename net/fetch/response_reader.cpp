#include "net/fetch/response_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr int not_modified = 304;
constexpr std::size_t most_reserved_bytes = 1'000'000;

template <class Number>
std::optional<Number> leading_number(std::string_view text) {
  Number number{};
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

// As in browsers, one coding that is unknown leaves the whole body as it comes.
std::unique_ptr<Decompressor> decompressor_for(const Headers& headers) {
  std::unique_ptr<Decompressor> found;
  for (const auto& [name, value] : headers) {
    if (!equals_ignoring_case(name, "Content-Encoding")) continue;
    for (std::string_view list = value; !list.empty();) {
      const auto coding = lower_case(trimmed(take_through(list, ",")));
      if (is_one_of(coding, {"", "identity", "none"})) continue;
      found = Decompressor::of(coding);
      if (!found) return nullptr;
    }
  }
  return found;
}

std::size_t compression_layers(const Headers& headers) {
  std::size_t layers = 0;
  for (const auto& [name, value] : headers) {
    if (!equals_ignoring_case(name, "Content-Encoding") &&
        !equals_ignoring_case(name, "Transfer-Encoding")) {
      continue;
    }
    const auto codings = lower_case(value);
    for (const auto* coding : {"gzip", "deflate", "br", "zstd"}) {
      for (auto at = codings.find(coding); at != std::string::npos;
           at = codings.find(coding, at + 1)) {
        ++layers;
      }
    }
  }
  return layers;
}

}  // namespace

Error out_of_budget() {
  return {ErrorCode::out_of_memory, "this node's memory_budget for responses is used up"};
}

bool ResponseReader::add_header_line(std::string_view line) {
  header_bytes_ += line.size();
  if (header_bytes_ > most_header_bytes) return refuse(oversized_head());
  if (has_head_) return true;  // a trailer
  if (response_.status == 0) {
    response_.status = leading_number<int>(trimmed(line.substr(line.find(' ') + 1))).value_or(0);
    return response_.status > 0 || refuse({ErrorCode::connect, "the answer is not HTTP"});
  }
  if (line.starts_with('\r') || line.starts_with('\n')) return end_head();
  add_field(line);
  return true;
}

void ResponseReader::add_field(std::string_view line) {
  auto& headers = response_.headers;
  if (line.starts_with(' ') || line.starts_with('\t')) {  // folded: RFC 9112 section 5.2
    if (headers.empty()) return;
    auto& value = headers.back().value;
    value.append(value.empty() ? "" : " ").append(trimmed(line));
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    headers.push_back({std::string{trimmed(line.substr(0, colon))},
                       std::string{trimmed(line.substr(colon + 1))}});
  }
}

bool ResponseReader::end_head() {
  if (response_.status < 200) {  // an interim answer; the real one follows
    response_ = {};
    return true;
  }
  has_head_ = true;
  if (response_.status == not_modified) return true;

  const auto length = leading_number<std::size_t>(response_.header("Content-Length"));
  const auto layers = compression_layers(response_.headers);
  if (!response_.successful() && !request_.keeps_any_body) {
    return request_.keep_connection && layers <= 1 && length && *length <= most_discarded_bytes;
  }
  // Inner layers can expand enormously while giving no output that a limit would notice.
  if (layers > 1) {
    return refuse({ErrorCode::too_large, "the body passes the limit of one layer of compression"});
  }
  decompressor_ = decompressor_for(response_.headers);
  if (!length || layers > 0) return true;
  const bool may_stop_early = request_.cut_at_limit || request_.seen_enough;
  if (*length > request_.max_bytes && !may_stop_early) return refuse(oversized_body());
  response_.body.reserve(std::min({*length, request_.max_bytes, most_reserved_bytes}));
  return true;
}

bool ResponseReader::add_body(std::string_view piece) {
  if (!response_.successful() && !request_.keeps_any_body) {
    discarded_bytes_ += piece.size();
    return discarded_bytes_ <= most_discarded_bytes;
  }
  return decompressor_ ? decompress(piece) : keep(piece);
}

bool ResponseReader::decompress(std::string_view piece) {
  using enum Decompressor::State;
  std::array<char, 16'384> block;
  for (bool was_full = false; stream_ != ended && (was_full || !piece.empty());) {
    const auto [state, written] = decompressor_->step(piece, block);
    if (state == corrupt) {
      return refuse({ErrorCode::connect,
                     request_.url.authority() + " sent a body that cannot be decompressed"});
    }
    if (written > 0 && !keep({block.data(), written})) return false;
    was_full = written == block.size();
    stream_ = state;
  }
  return piece.empty();
}

bool ResponseReader::keep(std::string_view piece) {
  if (!reserve_(piece.size())) return refuse(out_of_budget());
  const auto fitting = piece.substr(0, request_.max_bytes - response_.body.size());
  response_.body.append(fitting);
  const bool seen_enough = request_.seen_enough && request_.seen_enough(fitting);
  const bool overflows = fitting.size() < piece.size();
  if (overflows && !seen_enough && !request_.cut_at_limit) return refuse(oversized_body());
  response_.cut_short = seen_enough || overflows;
  return !response_.cut_short;
}

bool ResponseReader::refuse(Error error) {
  refusal_ = std::move(error);
  return false;
}

Error ResponseReader::oversized_head() {
  return {ErrorCode::too_large,
          fmt::format("the headers pass the limit of {} bytes", most_header_bytes)};
}

Error ResponseReader::oversized_body() const {
  return {ErrorCode::too_large, fmt::format("the body passes the limit of {} bytes after "
                                            "decompression",
                                            request_.max_bytes)};
}

}  // namespace serene
