#include <brotli/encode.h>
#include <fmt/core.h>
#include <openssl/x509v3.h>
#include <zlib.h>
#include <zstd.h>

#include "net/signing/certificates.hpp"
#include "tests/net/transport_fixture.hpp"
#include "util/bytes.hpp"

namespace serene::loopback {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

using BadPublisher = TransportTest;

std::string compressed(const std::string& coding, std::string plain) {
  std::string packed(plain.size() + 100, '\0');
  auto size = packed.size();
  if (coding == "br") {
    BrotliEncoderCompress(2, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, plain.size(),
                          unsigned_data(plain), &size, writable_data(packed));
  } else if (coding == "zstd") {
    size = ZSTD_compress(packed.data(), size, plain.data(), plain.size(), 1);
  } else {
    const std::map<std::string, int> windows{
        {"gzip", MAX_WBITS + 16}, {"deflate", MAX_WBITS}, {"bare", -MAX_WBITS}};
    z_stream stream{.next_in = writable_data(plain),
                    .avail_in = static_cast<uInt>(plain.size()),
                    .next_out = writable_data(packed),
                    .avail_out = static_cast<uInt>(size)};
    deflateInit2(&stream, 1, Z_DEFLATED, windows.at(coding), 8, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    size = stream.total_out;
    deflateEnd(&stream);
  }
  return packed.substr(0, size);
}

std::string coded_answer(const std::string& coding, const std::string& body) {
  return http_answer(body, "Content-Encoding: " + coding + "\r\n");
}

// Sends the opening, and then the rest again and again until the client leaves.
ScriptedServer endless(const std::string& opening, const std::string& rest, Duration gap = 0ms) {
  return ScriptedServer{[=](const Peer& peer) {
    peer.read_head();
    peer.send(opening);
    while (peer.send(rest)) std::this_thread::sleep_for(gap);
  }};
}

ScriptedServer hanging_up_after(const std::string& bytes) {
  return ScriptedServer{[=](const Peer& peer) {
    peer.read_head();
    peer.send(bytes);
  }};
}

constexpr auto body_limit =
    "too_large: the body passes the limit of 1000000 bytes after decompression";
constexpr auto header_limit = "too_large: the headers pass the limit of 100000 bytes";

TEST_F(BadPublisher, R16_TheLimitAppliesAfterDecompression) {
  for (const std::string coding : {"gzip", "br", "zstd"}) {
    const auto serve = [&](std::size_t size) {
      return answering(coded_answer(coding, compressed(coding, std::string(size, 'x'))));
    };
    EXPECT_TRUE(outcome(serve(1'000'000).url()) == "200 " + std::string(1'000'000, 'x')) << coding;
    EXPECT_EQ(outcome(serve(1'000'001).url()), body_limit) << coding;
    EXPECT_EQ(outcome(serve(30'000'000).url()), body_limit) << coding;
  }
}

TEST_F(BadPublisher, R8_ACodingIsReadAsBrowsersReadIt) {
  for (const auto* unknown : {"UTF-8", "aws-chunked", "none", "gzip, utf-8"})
    EXPECT_EQ(outcome(answering(coded_answer(unknown, "text")).url()), "200 text") << unknown;
  for (const auto& [said, real] : {std::pair{"X-Gzip", "gzip"},
                                   {"identity, gzip", "deflate"},
                                   {"deflate", "deflate"},
                                   {"deflate", "bare"},
                                   {"deflate", "gzip"}}) {
    EXPECT_EQ(outcome(answering(coded_answer(said, compressed(real, "text"))).url()), "200 text")
        << said << " for " << real;
  }
  const auto frames = compressed("zstd", "te") + compressed("zstd", "xt");
  EXPECT_EQ(outcome(answering(coded_answer("zstd", frames)).url()), "200 text");
  for (const std::string coding : {"gzip", "br", "zstd"}) {
    for (const auto* padding : {"\n", "<!-- served from a cache -->"}) {
      const auto server = answering(coded_answer(coding, compressed(coding, "text") + padding));
      EXPECT_EQ(outcome(server.url()), "200 text") << coding << padding;
    }
    EXPECT_EQ(outcome(answering(coded_answer(coding, "")).url()), "200 ") << coding;
  }
}

TEST_F(BadPublisher, R8_ACompressedBodyThatStopsShortIsAnError) {
  for (const std::string coding : {"gzip", "deflate", "br", "zstd"}) {
    const auto half = compressed(coding, random_bytes(4000)).substr(0, 2000);
    const auto server = hanging_up_after(
        fmt::format("HTTP/1.1 200 OK\r\nContent-Encoding: {}\r\n\r\n{}", coding, half));
    EXPECT_THAT(outcome(server.url()), HasSubstr("before its answer was complete")) << coding;
  }
}

std::string in_chunks_of_one_byte(const std::string& headers, const std::string& body) {
  auto bytes = "HTTP/1.1 200 OK\r\n" + headers + "\r\n\r\n";
  for (const char byte : body) bytes.append("1\r\n").append(1, byte).append("\r\n");
  return bytes + "0\r\n\r\n";
}

TEST_F(BadPublisher, R8_ACompressedBodyMayArriveInAnyPieces) {
  const std::string text(3 * 16'384UL, 'x');
  for (const std::string coding : {"gzip", "deflate", "br", "zstd"}) {
    const auto server = answering(in_chunks_of_one_byte(
        "Transfer-Encoding: chunked\r\nContent-Encoding: " + coding, compressed(coding, text)));
    EXPECT_TRUE(outcome(server.url()) == "200 " + text) << coding;
  }
}

TEST_F(BadPublisher, R8_ATransferCodingIsUndoneThoughNoneWasAskedFor) {
  const auto server = answering(
      in_chunks_of_one_byte("Transfer-Encoding: gzip, chunked", compressed("gzip", "text")));
  EXPECT_EQ(outcome(server.url()), "200 text");
}

TEST_F(BadPublisher, R16_LayeredCompressionIsRefused) {
  const auto twice = compressed("gzip", compressed("gzip", "x"));
  EXPECT_THAT(outcome(answering(coded_answer("gzip, gzip", twice)).url()),
              StartsWith("too_large: the body passes the limit of one layer"));
}

TEST_F(BadPublisher, R16_EndlessBodiesAndHeadersMeetANamedLimit) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  const std::string filler(4000, 'x');
  EXPECT_EQ(outcome(endless(ok + "\r\n", filler).url()), body_limit);
  EXPECT_EQ(outcome(answering(ok + "Content-Length: 1000001\r\n\r\n").url()), body_limit);
  EXPECT_EQ(outcome(endless(ok, "Header: " + filler + "\r\n").url()), header_limit);
  EXPECT_EQ(outcome(endless(ok + "Header: ", filler).url()), header_limit);
  EXPECT_EQ(outcome(endless("", "HTTP/1.1 100 Continue\r\n\r\n").url()), header_limit);
}

TEST_F(BadPublisher, R16_ADrippingBodyTimesOut) {
  const auto server = endless("HTTP/1.1 200 OK\r\n\r\n", "x", 20ms);
  auto request = request_for(server.url());
  request.timeout = 300ms;
  EXPECT_THAT(outcome(request), AllOf(StartsWith("timeout: "), HasSubstr("limit of 300ms")));
}

TEST_F(BadPublisher, P4_APageIsCutAtTheLimitOrOnceEnoughIsSeen) {
  const auto server = endless("HTTP/1.1 200 OK\r\n\r\n<tag>", std::string(4000, 'x'));
  auto request = request_for(server.url());
  request.cut_at_limit = true;
  const auto whole = value_or_throw(fetch(request));
  EXPECT_TRUE(whole.cut_short);
  EXPECT_EQ(whole.body.size(), 1'000'000);

  request.seen_enough = [](std::string_view piece) { return piece.starts_with("<tag>"); };
  const auto start = value_or_throw(fetch(request));
  EXPECT_TRUE(start.cut_short);
  EXPECT_LT(start.body.size(), 100'000);
}

TEST_F(BadPublisher, TheBodyOfAnErrorIsNotWaitedFor) {
  const auto flood = endless("HTTP/1.1 503 Busy\r\n\r\n", "x");
  const auto stall = answering("HTTP/1.1 503 Busy\r\nContent-Length: 5\r\n\r\n");
  for (const auto* server : {&flood, &stall}) {
    for (const bool keep : {false, true}) {
      auto request = request_for(server->url());
      request.keep_connection = keep;
      request.timeout = 1h;
      auto answer = start(request);
      ASSERT_EQ(answer.wait_for(timeout), std::future_status::ready);
      EXPECT_EQ(summary(answer.get()), "503 ");
    }
  }
}

TEST_F(BadPublisher, AnIncompleteAnswerIsAnError) {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  for (const auto& bytes :
       {ok + "Content-Length: 10\r\n\r\nshort",
        ok + "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n", ok + "ETag: a\r\n", std::string{},
        std::string{"SSH-2.0-OpenSSH\r\n"}, coded_answer("gzip", "this is not gzip"),
        coded_answer("br", "this is not Brotli"), coded_answer("zstd", "this is not Zstandard")}) {
    const auto server = hanging_up_after(bytes);
    EXPECT_THAT(outcome(server.url()), StartsWith("connect: ")) << bytes;
    EXPECT_EQ(server.connections(), 1);
  }
}

TEST_F(BadPublisher, AStalledLookupIsThePublishersWhileOurResolverAnswers) {
  auto request = request_for("http://stalled.test/");
  request.timeout = 200ms;
  EXPECT_EQ(outcome(request), "dns: cannot resolve stalled.test: no answer within the time limit");
  EXPECT_EQ(transport->blocked_reason(), std::nullopt);
}

TEST_F(BadPublisher, AThousandStalledHostsDoNotDelayAHealthyOne) {
  const auto silent = listening_socket();
  auto mute = request_for(fmt::format("http://127.0.0.1:{}/", port_of(silent)));
  auto nameless = request_for("http://stalled.test/");
  mute.timeout = nameless.timeout = 1h;
  std::vector<std::future<Result<HttpResponse>>> stalled;
  stalled.reserve(1000);
  for (int count = 0; count < 1000; ++count) stalled.push_back(start(mute));
  auto unresolved = start(nameless);

  names.set("healthy.test", {"127.0.0.1"});
  EXPECT_EQ(outcome(answering(http_answer("hi")).url("healthy.test")), "200 hi");

  transport.reset();
  for (auto& one : stalled)
    ASSERT_EQ(summary(one.get()), "unavailable: this node is shutting down");
  EXPECT_FALSE(unresolved.get());
}

// nginx with one port, and a certificate for each name.
class TlsPublisher : public TransportTest {
 protected:
  void SetUp() override {
    const auto trusted = new_ca();
    const auto middle = intermediate_of(trusted);
    settings.ca_file = folder_.path() / "ca.pem";
    write_file(settings.ca_file, to_pem(*trusted.certificate));
    write_file(folder_.path() / "large", std::string(3'000'000, 'x'));
    const auto sites =
        site("good.test", {"good", 1h, "DNS:good.test"}, trusted) +
        site("misnamed.test", {"other", 1h, "DNS:other.test"}, trusted) +
        site("expired.test", {"expired", -1h, "DNS:expired.test"}, trusted) +
        site("foreign.test", {"foreign", 1h, "DNS:foreign.test"}, new_ca()) +
        site("whole.test", {"whole", 1h, "DNS:whole.test"}, middle, to_pem(*middle.certificate)) +
        site("partial.test", {"partial", 1h, "DNS:partial.test"}, middle);
    write_file(folder_.path() / "nginx.conf", fmt::format(R"(
      daemon off; master_process off; pid nginx.pid; events {{}}
      http {{
        access_log off; root .; ssl_protocols TLSv1.2 TLSv1.3;
        client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
        uwsgi_temp_path .; scgi_temp_path .;
        {}
      }})",
                                                          sites));
    nginx_.emplace(std::vector<std::string>{"/usr/sbin/nginx", "-e", "stderr", "-p", folder_.path(),
                                            "-c", "nginx.conf"},
                   folder_.path() / "log");
    ASSERT_TRUE(eventually([&] { return connect_to(port_).valid(); }))
        << read_file(folder_.path() / "log");
  }

  void serve(const std::string& name, const std::string& body) const {
    write_file(folder_.path() / name, body);
  }

  std::string url(const std::string& name) const {
    return fmt::format("https://{}:{}/", name, port_);
  }

 private:
  static Credentials new_ca() {
    auto key = new_private_key();
    auto certificate = new_ca_certificate({"test CA", 1h}, *key);
    allow_intermediates(*certificate);
    X509_sign(certificate.get(), key.get(), EVP_sha256());
    return {std::move(certificate), std::move(key)};
  }

  static void allow_intermediates(X509& certificate) {
    BASIC_CONSTRAINTS any_length{.ca = 0xFF};
    X509_add1_ext_i2d(&certificate, NID_basic_constraints, &any_length, 1, X509V3_ADD_REPLACE);
  }

  static Credentials intermediate_of(const Credentials& root) {
    auto key = new_private_key();
    auto certificate = new_ca_certificate({"test intermediate", 1h}, *key);
    X509_set_issuer_name(certificate.get(), X509_get_subject_name(root.certificate.get()));
    X509_EXTENSION_free(
        X509_delete_ext(certificate.get(),
                        X509_get_ext_by_NID(certificate.get(), NID_authority_key_identifier, -1)));
    X509_sign(certificate.get(), root.key.get(), EVP_sha256());
    return {certificate_from_pem(to_pem(*certificate)), std::move(key)};
  }

  std::string site(const std::string& name, const CertificateTerms& terms, const Credentials& ca,
                   const std::string& chain = "") {
    names.set(name, {"127.0.0.1"});
    const auto key = new_private_key();
    write_file(folder_.path() / name,
               to_pem(*issue_certificate(terms, *key, ca)) + chain + to_pem(*key));
    return fmt::format(R"(
      server {{
        listen 127.0.0.1:{0} ssl http2; server_name {1};
        ssl_certificate {1}; ssl_certificate_key {1};
        location /large {{}}
        location /sized {{}}
        location /broken {{ if ($http2) {{ return 444; }} return 200 $server_protocol; }}
        location / {{
          return 200 "$server_protocol $request_uri session=$ssl_session_reused $connection_requests";
        }}
      }})",
                       port_, name);
  }

  ScratchFolder folder_;
  std::uint16_t port_ = free_port();
  std::optional<Process> nginx_;
};

TEST_F(TlsPublisher, R15_BadCertificatesAreRefused) {
  EXPECT_THAT(outcome(url("misnamed.test")), AllOf(StartsWith("tls: "), HasSubstr("name")));
  EXPECT_THAT(outcome(url("expired.test")), AllOf(StartsWith("tls: "), HasSubstr("expired")));
  EXPECT_THAT(outcome(url("foreign.test")), AllOf(StartsWith("tls: "), HasSubstr("issuer")));
  settings.ca_file.clear();
  transport.reset();
  EXPECT_THAT(outcome(url("good.test")), StartsWith("tls: ")) << "the system does not know our CA";
}

TEST_F(TlsPublisher, R15_AChainThatHasPassedServesNoOtherName) {
  ASSERT_THAT(outcome(url("good.test")), StartsWith("200 "));
  // nginx gives these the first site's certificate. Some of them share that site's thread.
  for (int number = 0; number < 64; ++number) {
    const auto name = fmt::format("other{}.test", number);
    names.set(name, {"127.0.0.1"});
    EXPECT_THAT(outcome(url(name)), AllOf(StartsWith("tls: "), HasSubstr("name")));
  }
}

TEST_F(TlsPublisher, R15_AMissingIntermediateIsNamedUntilAnotherServerHasSentIt) {
  EXPECT_THAT(outcome(url("partial.test")), AllOf(StartsWith("tls: "), HasSubstr("intermediate")));
  EXPECT_THAT(outcome(url("whole.test")), StartsWith("200 "));
  EXPECT_THAT(outcome(url("partial.test")), StartsWith("200 "));
  EXPECT_THAT(outcome(url("foreign.test")), StartsWith("tls: "));
}

TEST_F(TlsPublisher, R8_AHostThatBreaksHttp2GetsHttp1Next) {
  EXPECT_THAT(outcome(url("good.test") + "broken"), StartsWith("connect: "));
  EXPECT_EQ(outcome(url("good.test") + "broken"), "200 HTTP/1.1");
  EXPECT_THAT(outcome(url("whole.test")), StartsWith("200 HTTP/2"));
}

TEST_F(TlsPublisher, R8_SpeaksHttp2AndReusesConnectionsAndSessions) {
  auto request = request_for(url("good.test") + "a/../b?c");
  request.keep_connection = true;
  EXPECT_EQ(outcome(request), "200 HTTP/2.0 /b?c session=. 1");
  request.keep_connection = false;
  EXPECT_EQ(outcome(request), "200 HTTP/2.0 /b?c session=. 2");
  EXPECT_EQ(outcome(request), "200 HTTP/2.0 /b?c session=r 1");
}

TEST_F(TlsPublisher, R8_AnHttp2BodyOfAnySizeIsReadToItsEnd) {
  // On a new connection one of libcurl's timers would soon move a stalled transfer on.
  auto request = request_for(url("good.test") + "sized");
  request.keep_connection = true;
  std::atomic<int> turns = 0;
  // The loop asks this eight times a second while the transfer lasts.
  request.permitted = [&] { return ++turns < 100; };
  for (std::size_t size = 1000; size < 300'000; size += 1024 + size / 50) {
    serve("sized", std::string(size, 'x'));
    turns = 0;
    const auto result = fetch(request);
    ASSERT_TRUE(result) << size << " bytes: " << summary(result);
    EXPECT_EQ(result->body.size(), size);
  }
}

TEST_F(TlsPublisher, R16_Http2TransfersResumeAfterWaitingForTheBudget) {
  settings.memory_budget = 500'000;
  transport = make_curl_transport(settings);
  auto request = request_for(url("good.test") + "large");
  request.max_bytes = 3'000'000;
  std::atomic<int> whole{0};
  for (int count = 0; count < 6; ++count) {
    transport->send(request, [&](const Result<HttpResponse>& result) {
      if (result && result->body.size() == 3'000'000) ++whole;
    });
  }
  EXPECT_TRUE(eventually([&] { return whole == 6; })) << whole;
  transport.reset();
}

}  // namespace
}  // namespace serene::loopback
