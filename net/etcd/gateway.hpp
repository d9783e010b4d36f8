#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "model/settings.hpp"
#include "net/curl_handles.hpp"
#include "util/error.hpp"

namespace serene {

// What all connections to one etcd cluster have in common.
struct EtcdCluster {
  EtcdSettings settings;
  std::string password;
  std::atomic<std::size_t> preferred{0};  // the endpoint that answered last
  std::atomic<bool> closing{false};       // ends the calls under way
};

// Blocking calls to etcd's JSON gateway, for one thread.
class EtcdGateway {
 public:
  struct Answer {
    long status = 0;
    std::string body;
    bool repeated = false;  // an earlier attempt reached a member, and may have taken effect
  };

  explicit EtcdGateway(EtcdCluster& cluster);
  EtcdGateway(const EtcdGateway&) = delete;
  EtcdGateway& operator=(const EtcdGateway&) = delete;

  // Tries each endpoint once. Fails if none gives a verdict, which a refusal such as 400 is.
  Result<Answer> post(std::string_view path, const std::string& body);

  const EtcdCluster& cluster() const { return cluster_; }
  // Sends it with every post from now on. It may be empty.
  void use_token(const std::string& token);

  // Why the latest post found no endpoint, if it did not.
  const std::optional<Error>& outage() const { return outage_; }

 private:
  Result<Answer> attempt(const std::string& url, Duration timeout);

  EtcdCluster& cluster_;
  std::optional<Error> outage_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  CurlList headers_;
  CurlEasy easy_;
};

}  // namespace serene
