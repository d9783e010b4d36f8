#include "net/server/http_server.hpp"

#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "tests/net/loopback.hpp"

namespace serene::loopback {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

const Endpoint any_port{"127.0.0.1", 0};

std::string ask(const HttpServer& server, const std::string& method_and_target,
                const std::string& rest = "\r\n") {
  const auto socket = connect_to(server.port());
  const Peer peer{socket.get()};
  peer.send(method_and_target + " HTTP/1.1\r\nHost: test\r\nConnection: close\r\n" + rest);
  return peer.read_until_closed();
}

bool everyone(const Headers& /*headers*/) {
  return true;
}

HttpResponse body_size(const ServerRequest& request) {
  return {.status = 200, .body = request.method + " " + std::to_string(request.body.size())};
}

TEST(HttpServer, PassesTheRequestAndTheResponseThrough) {
  const HttpServer server{any_port,
                          [](ServerRequest request) {
                            return HttpResponse{
                                .status = 201,
                                .headers = {{"X-Echo", std::string{request.header("x-name")}},
                                            {"X-Bad", "a\r\nInjected: 1"}},
                                .body = request.method + "|" + request.path + "|" +
                                        request.query["url"] + "|" + request.body};
                          },
                          everyone};
  EXPECT_THAT(
      ask(server, "POST /a%20b?flag&url=x%26y+z", "X-Name: me\r\nContent-Length: 2\r\n\r\nhi"),
      AllOf(StartsWith("HTTP/1.1 201"), HasSubstr("X-Echo: me\r\n"), Not(HasSubstr("Injected")),
            EndsWith("\r\n\r\nPOST|/a b|x&y z|hi")));
}

TEST(HttpServer, AnswersHeadAsGetWithoutTheBody) {
  const HttpServer server{any_port, body_size};
  EXPECT_THAT(ask(server, "HEAD /"),
              AllOf(HasSubstr("Content-Length: 5\r\n"), EndsWith("\r\n\r\n")));
}

TEST(HttpServer, RefusesABodyPastTheLimit) {
  const HttpServer server{any_port, body_size, everyone};
  const std::string most(4'000'000, 'x');
  EXPECT_THAT(ask(server, "POST /", "Content-Length: 4000000\r\n\r\n" + most),
              EndsWith("POST 4000000"));
  EXPECT_THAT(ask(server, "POST /", "Content-Length: 4000001\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("4000000 bytes")));
  EXPECT_THAT(ask(server, "POST /",
                  "Transfer-Encoding: chunked\r\n\r\n3d0901\r\nx" + most + "\r\n0\r\n\r\n"),
              StartsWith("HTTP/1.1 413"));
}

TEST(HttpServer, KeepsNoBodyOfARequestThatIsNotTrusted) {
  const HttpServer server{any_port, body_size};
  EXPECT_THAT(ask(server, "POST /", "Content-Length: 2\r\n\r\nhi"), EndsWith("POST 0"));
}

TEST(HttpServer, SlowStrangersShutOutNeitherNewNorTrustedClients) {
  const HttpServer server{any_port, body_size, [](const Headers& headers) {
                            return !header_value(headers, "Token").empty();
                          }};
  const auto kept = connect_to(server.port());
  const Peer trusted{kept.get()};
  const auto* request = "HEAD / HTTP/1.1\r\nHost: test\r\nToken: 1\r\n\r\n";
  trusted.send(request);
  ASSERT_THAT(trusted.read_head(), StartsWith("HTTP/1.1 200"));
  std::vector<Descriptor> slow;
  for (int count = 0; count < 520; ++count) {
    slow.push_back(connect_to(server.port()));
    Peer{slow.back().get()}.send("GET / HTTP/1.1\r\n");
  }
  EXPECT_THAT(ask(server, "GET /"), EndsWith("GET 0"));
  trusted.send(request);
  EXPECT_THAT(trusted.read_head(), StartsWith("HTTP/1.1 200"));
  const Peer latest{slow.back().get()};
  latest.send("Host: test\r\n\r\n");
  EXPECT_THAT(latest.read_head(), StartsWith("HTTP/1.1 200")) << "no timeout made the room";
}

TEST(HttpServer, AHandlerThatThrowsGives500AndRevealsNothing) {
  const HttpServer server{
      any_port, [](const ServerRequest&) -> HttpResponse { throw std::runtime_error{"secret"}; }};
  EXPECT_THAT(ask(server, "GET /"), AllOf(StartsWith("HTTP/1.1 500"), Not(HasSubstr("secret"))));
}

TEST(HttpServer, BlockedHandlersDoNotStarveOthers) {
  constexpr int callers = 40;
  std::latch all_inside{callers};
  const HttpServer server{any_port, [&](const ServerRequest& request) {
                            all_inside.arrive_and_wait();
                            return body_size(request);
                          }};
  std::vector<std::future<std::string>> answers(callers);
  for (auto& answer : answers) {
    answer = std::async(std::launch::async, [&] { return ask(server, "GET /"); });
  }
  for (auto& answer : answers) EXPECT_THAT(answer.get(), EndsWith("GET 0"));
}

TEST(HttpServer, OwnsItsPortUntilItStopsEvenWithAClientConnected) {
  std::optional<HttpServer> server{std::in_place, any_port, body_size};
  const Endpoint taken{"127.0.0.1", server->port()};
  const auto start_another = [&] { const HttpServer another{taken, body_size}; };
  EXPECT_EQ(failure_of(start_another), "cannot listen on 127.0.0.1:" + std::to_string(taken.port) +
                                           ": Address already in use");

  const auto idle = connect_to(taken.port);
  EXPECT_THAT(ask(*server, "GET /"), EndsWith("GET 0"));
  server.reset();
  EXPECT_EQ(Peer{idle.get()}.read_until_closed(), "");
  EXPECT_NO_THROW(start_another());
}

}  // namespace
}  // namespace serene::loopback
