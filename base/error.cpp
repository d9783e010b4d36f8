#include "base/error.hpp"

namespace serene {

std::string_view name_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::unavailable:
    case ErrorCode::out_of_reach:
      return "unavailable";
    case ErrorCode::bad_url:
      return "bad_url";
    case ErrorCode::not_found:
      return "not_found";
    case ErrorCode::robots_disallowed:
      return "robots_disallowed";
    case ErrorCode::not_a_feed:
      return "not_a_feed";
    case ErrorCode::http_error:
      return "http_error";
    case ErrorCode::rate_limited:
      return "rate_limited";
    case ErrorCode::bot_challenge:
      return "bot_challenge";
    case ErrorCode::blocked_address:
      return "blocked_address";
    case ErrorCode::host_paused:
      return "host_paused";
    case ErrorCode::too_large:
      return "too_large";
    case ErrorCode::timeout:
      return "timeout";
    case ErrorCode::dns:
      return "dns";
    case ErrorCode::tls:
      return "tls";
    case ErrorCode::connect:
      return "connect";
    case ErrorCode::redirect_loop:
      return "redirect_loop";
    case ErrorCode::usage:
      return "usage";
    case ErrorCode::bad_config:
      return "bad_config";
    case ErrorCode::bad_file:
      return "bad_file";
    case ErrorCode::no_node:
      return "no_node";
    case ErrorCode::unauthorized:
      return "unauthorized";
  }
  return "unavailable";
}

}  // namespace serene
