#include "web/api/responses.hpp"

#include <algorithm>

namespace serene {
namespace {

int status_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case usage:
    case bad_url:
    case bad_file:
      return 400;
    case unauthorized:
      return 401;
    case forbidden:
      return 403;
    case not_found:
      return 404;
    case host_paused:
      return 409;
    case robots_disallowed:
    case blocked_address:
    case not_a_feed:
    case too_large:
    case unreadable:
    case feed_unauthorized:
    case feed_forbidden:
    case feed_not_found:
    case feed_gone:
      return 422;
    case rate_limited:
      return 429;
    case bad_config:
      return 500;
    case http_error:
    case bot_challenge:
    case redirect_loop:
    case dns:
    case tls:
    case connect:
      return 502;
    case timeout:
      return 504;
    case unavailable:
    case no_node:
    case out_of_reach:
    case out_of_memory:
      break;
  }
  return 503;
}

}  // namespace

HttpResponse response_of(std::string_view media_type, std::string body, int status) {
  return {status, {{"Content-Type", std::string{media_type}}}, std::move(body)};
}

HttpResponse json_response(const Json& json, int status) {
  return response_of("application/json", dump(json) + "\n", status);
}

HttpResponse error_response(const Error& error) {
  auto response = json_response(json_of(view::Failure{view_of(error)}), status_of(error.code));
  if (error.retry_at && *error.retry_at < end_of_time) {
    const auto wait = std::chrono::ceil<std::chrono::seconds>(*error.retry_at - time_now());
    response.headers.push_back({"Retry-After", std::to_string(std::max(wait, 1s).count())});
  }
  return response;
}

HttpResponse reply_response(const CommandSpec& spec, Reply<Json> reply) {
  auto body = object_for(3);
  if (spec.list.empty()) {
    body = std::move(reply.rows.at(0));
  } else {
    body[std::string{spec.list}] = std::move(reply.rows);
  }
  if (!spec.cursor.empty()) body[std::string{spec.cursor}] = or_null(reply.cursor);
  for (const auto& warning : reply.warnings) body["warnings"].push_back(warning);
  return json_response(body);
}

}  // namespace serene
