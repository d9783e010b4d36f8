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
    case not_found:
      return 404;
    case host_paused:
      return 409;
    case robots_disallowed:
    case blocked_address:
    case not_a_feed:
    case too_large:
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
      break;
  }
  return 503;
}

Json list_json(const CommandSpec& spec, const Reply& reply) {
  const auto first_word = spec.name.substr(0, spec.name.find(' '));
  Json list;
  auto& rows = list[std::string{first_word}] = Json::array();
  for (const auto& row : reply.rows) rows.push_back(Json::parse(row));
  if (spec.paged) list[spec.name == "events" ? "receipt" : "cursor"] = or_null(reply.cursor);
  return list;
}

}  // namespace

HttpResponse response_of(std::string_view media_type, std::string body, int status) {
  return {status, {{"Content-Type", std::string{media_type}}}, std::move(body)};
}

HttpResponse json_response(const Json& json, int status) {
  return response_of("application/json", dump(json) + "\n", status);
}

HttpResponse error_response(const Error& error) {
  auto response = json_response({{"error", to_json(error)}}, status_of(error.code));
  if (error.retry_at && *error.retry_at < end_of_time) {
    const auto wait = std::chrono::ceil<std::chrono::seconds>(*error.retry_at - time_now());
    response.headers.push_back({"Retry-After", std::to_string(std::max(wait, 1s).count())});
  }
  return response;
}

HttpResponse reply_response(const CommandSpec& spec, const Reply& reply) {
  if (reply.error) return error_response(*reply.error);
  const bool is_list = spec.paged || !spec.columns.empty();
  auto body = is_list ? list_json(spec, reply) : Json::parse(reply.rows.at(0));
  if (!reply.warnings.empty()) body["warnings"] = reply.warnings;
  return json_response(body);
}

}  // namespace serene
