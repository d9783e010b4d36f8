#pragma once

#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <algorithm>
#include <set>

#include "tests/audit/audit.hpp"
#include "tests/audit/web.hpp"

namespace audit {

inline const std::string site = "https://a.test";
inline const std::string feed_url = site + "/feed";
inline const std::string page_url = site + "/post";

inline std::string base64(const std::string& bytes) {
  std::string text(bytes.size() * 2, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

inline std::string base64url(const std::string& bytes) {
  auto text = base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

class Key {
 public:
  std::string jwk() const {
    std::string key(32, '\0');
    auto size = key.size();
    EVP_PKEY_get_raw_public_key(key_.get(), writable(key), &size);
    return R"({"crv":"Ed25519","kty":"OKP","x":")" + base64url(key) + "\"}";
  }

  void sign(Request& request) const {
    std::string id(32, '\0');
    EVP_Digest(jwk().data(), jwk().size(), writable(id), nullptr, EVP_sha256(), nullptr);
    const auto now = static_cast<long>(request.at);
    const auto parameters = R"(("@authority" "signature-agent");created=)" + std::to_string(now) +
                            ";expires=" + std::to_string(now + 60) + ";keyid=\"" + base64url(id) +
                            R"(";tag="web-bot-auth")";
    auto base = "\"@authority\": " + split_url(request.url).authority +
                "\n\"signature-agent\": \"https://bot.test\"\n\"@signature-params\": " + parameters;
    std::string signature(64, '\0');
    auto size = signature.size();
    const std::shared_ptr<EVP_MD_CTX> context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
    EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get());
    EVP_DigestSign(context.get(), writable(signature), &size, writable(base), base.size());
    request.headers["signature-agent"] = "\"https://bot.test\"";
    request.headers["signature-input"] = "sig1=" + parameters;
    request.headers["signature"] = "sig1=:" + base64(signature) + ":";
  }

 private:
  static unsigned char* writable(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
  }

  std::shared_ptr<EVP_PKEY> key_{EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free};
};

// A subscription to a feed with one entry that has an image and one that has none.
class Audit : public testing::Test {
 protected:
  Audit() {
    log.setup.most_excused = 1;  // these logs are too short for a share to mean anything
    log.requests.reserve(100);
    log.directories = {{0, "{\"keys\":[" + key.jwk() + "]}"}};
    log.calls = {{0, 5, "subscribe", feed_url}};
    request(1, site + "/robots.txt", 200);
    auto& first_add = request(3, feed_url, 200);
    first_add.response_headers = {{"etag", "\"1\""}, {"last-modified", "Monday"}};
    first_add.feed = {
        .entries = {{"1", "One", page_url + "#top"}, {"2", "Two", site + "/2", true}}};
    log.deliveries = {{6, 4, "entry", feed_url, "1", "One", "k1", "r1"},
                      {6, 4, "entry", feed_url, "2", "Two", "k2", "r2"}};
  }

  // Takes half a second.
  Request& request(Seconds at, const std::string& url, int status) {
    auto& added = log.requests.emplace_back(Request{at, at + 0.5, "162.220.234.241", "GET", url});
    added.headers["user-agent"] = "SereneReader/1.0 (+https://serenereader.com/bot)";
    added.status = status;
    key.sign(added);
    return added;
  }

  Request& poll(Seconds at, int status = 304) {
    auto& added = request(at, feed_url, status);
    added.headers.insert({{"if-none-match", "\"1\""}, {"if-modified-since", "Monday"}});
    return added;
  }

  Request& page(Seconds at, int status) {
    if (at > day) request(at - 5, site + "/robots.txt", 404);
    return request(at, page_url, status);
  }

  Request& failed_round(int status) {
    for (const Seconds at : {100, 131, 192}) page(at, status);
    return page(313, status);
  }

  // The node that makes every request unless a test says otherwise.
  void freeze(Seconds from, Seconds until) {
    log.faults.push_back({"freeze", from, until, "162.220.234.241"});
  }

  Request& robots() { return log.requests.front(); }

  std::set<std::string> broken() const {
    std::set<std::string> promises;
    for (const auto& violation : judge(log).violations) promises.insert(violation.promise);
    return promises;
  }

  // The requests that `add` makes are too early at the first time, and in order at the second.
  void expect_limit(const char* promise, Seconds early, Seconds in_time, const auto& add) {
    const auto before = log.requests.size();
    for (const Seconds at : {early, in_time}) {
      add(at);
      EXPECT_EQ(broken(), at == early ? std::set<std::string>{promise} : std::set<std::string>{})
          << "at " << at;
      log.requests.resize(before);
    }
  }

  Key key;
  Log log;
};

// Node "a" has the feed, which is overdue from about 1,100 s, and node "b" has another host.
class AuditOfReadiness : public Audit {
 protected:
  AuditOfReadiness() {
    log.setup.max_interval = 1000;
    says("a", 0, "ready");
    says("b", 0, "ready");
    log.end = End{1000};
  }

  void says(const std::string& node, Seconds at, const char* state) {
    log.readiness.push_back({at, node, state, "", {node + ".test"}});
  }

  void unready(const std::string& node, Seconds from, Seconds until, const char* state) {
    says(node, from, state);
    says(node, until, "ready");
  }

  void announced_outage(const char* kind, const std::string& node, Seconds from, Seconds until) {
    log.outages.push_back({kind, from, until, node});
    unready(node, from, until, "not ready");
  }

  void deliver_at(Seconds at) {
    for (auto& delivery : log.deliveries) delivery.at = at;
  }
};

}  // namespace audit
