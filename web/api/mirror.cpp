#include "web/api/mirror.hpp"

#include <fmt/core.h>

#include <thread>

#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "util/compression.hpp"
#include "util/text.hpp"
#include "web/api/responses.hpp"

namespace serene {
namespace {

using State = MirroredFeed::State;

constexpr Duration longest_wait = 10s;

// A proxy may have merged the slashes after the scheme.
Url url_in(std::string_view target) {
  target.remove_prefix(Mirror::prefix.size());
  const auto scheme = take_through(target, ":");
  if (!is_one_of(lower_case(scheme), {"http", "https"}) || !take(target, "/")) {
    throw Failure{ErrorCode::bad_url,
                  "a whole URL must follow the prefix, as in /mirror/https://blog.example/feed"};
  }
  take(target, "/");
  return value_or_throw(Url::parse(fmt::format("{}://{}", scheme, target)));
}

std::string etag_of(const MirroredFeed& feed) {
  return fmt::format("\"{:016x}\"", feed.document.digest);
}

bool is_unchanged(const ServerRequest& request, const MirroredFeed& feed) {
  if (const auto tags = request.header("If-None-Match"); !tags.empty())
    return contains(tags, etag_of(feed));
  // Any other date may be the publisher's, from before the reader came here.
  return request.header("If-Modified-Since") == to_http_date(feed.changed_at);
}

HttpResponse with_validators(HttpResponse response, const MirroredFeed& feed) {
  response.headers.push_back({"ETag", etag_of(feed)});
  response.headers.push_back({"Last-Modified", to_http_date(feed.changed_at)});
  response.headers.push_back({"Cache-Control", "private, no-cache"});
  return response;
}

// Some readers keep the first title that they see.
HttpResponse empty_feed(const Url& url, const std::string& title) {
  std::string body = R"(<?xml version="1.0" encoding="UTF-8"?><rss version="2.0"><channel><title>)";
  append_escaped(body, title.empty() ? url.authority() + std::string{url.target()} : title);
  body += "</title><link>";
  append_escaped(body, url.origin() + "/");
  body += "</link><description>This feed is waiting for its turn.</description></channel></rss>\n";
  return response_of("application/rss+xml; charset=utf-8", std::move(body));
}

// Never 429 or 503, for which a reader would hold back all its feeds.
int status_for(const Error& error) {
  using enum ErrorCode;
  if (error.code == unauthorized) return 401;
  if (error.code == forbidden || error.code == robots_disallowed || error.code == blocked_address)
    return 403;
  if (error.http_status == 404 || error.http_status == 410) return error.http_status;
  return error.code == bad_url ? 400 : 502;
}

HttpResponse refusal(Error error) {
  error.retry_at.reset();
  auto response = error_response(error);
  response.status = status_for(error);
  if (response.status == 401)
    response.headers.push_back({"WWW-Authenticate", R"(Basic realm="serenebot mirror")"});
  return response;
}

}  // namespace

HttpResponse Mirror::answer(const ServerRequest& request) {
  if (request.method != "GET") return {405, {{"Allow", "GET, HEAD"}}};
  try {
    const auto token = access_.identify(request.headers, Schemes::bearer_or_basic);
    require_scope(token, Scope::mirror);
    const auto url = url_in(request.target);
    const auto feed = wait_for_document(url, token, request);
    if (feed.state != State::kept) return empty_feed(url, feed.title);
    if (is_unchanged(request, feed)) return with_validators({304}, feed);
    return give_document(url, feed.document.size, request);
  } catch (const Failure& failure) {
    return refusal(failure.error());
  }
}

MirroredFeed Mirror::read(const Url& url, bool whole) const {
  return std::move(run(execute_, ReadMirror{url, whole}).rows.at(0));
}

MirroredFeed Mirror::wait_for_document(const Url& url, const view::Token& token,
                                       const ServerRequest& request) {
  using Steady = std::chrono::steady_clock;
  const auto deadline = Steady::now() + longest_wait;
  auto feed = read(url);
  if (feed.state == State::unknown) {
    const std::scoped_lock turn{adding_};
    if (read(url).state == State::unknown) run(execute_, AddToMirror{url, token.name});
    feed = read(url);
  }
  for (Duration pause = 20ms; feed.state == State::due; pause = std::min(2 * pause, 250ms)) {
    if (Steady::now() + pause > deadline || request.client_has_left()) break;
    std::this_thread::sleep_for(pause);
    feed = read(url);
  }
  return feed;
}

HttpResponse Mirror::give_document(const Url& url, std::size_t size, const ServerRequest& request) {
  auto share = budget_.take(request.client_has_left, 2 * size);
  const auto feed = read(url, /*whole=*/true);
  if (feed.state != State::kept) return empty_feed(url, feed.title);
  auto body = decompressed(feed.document.compressed, MirroredDocument::most_bytes);
  if (!body)
    throw Failure{ErrorCode::unavailable,
                  "the stored document is damaged; unsubscribe the feed to have it fetched anew"};
  share->resize(body->size());
  auto response = response_of(feed.document.content_type, std::move(*body));
  response.budget_share = std::move(share);
  return with_validators(std::move(response), feed);
}

}  // namespace serene
