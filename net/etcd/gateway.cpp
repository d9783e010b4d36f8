#include "net/etcd/gateway.hpp"

#include <fmt/core.h>

#include "util/text.hpp"

namespace serene {
namespace {

// A member that is silent this long counts as frozen. The last one left is given longer.
constexpr Duration usual_timeout = 2s;
constexpr Duration last_timeout = 4s;

size_t on_body(char* data, size_t /*one*/, size_t size, void* body) {
  static_cast<std::string*>(body)->append(data, size);
  return size;
}

int on_progress(void* cluster, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<EtcdCluster*>(cluster)->closing ? 1 : 0;
}

}  // namespace

EtcdGateway::EtcdGateway(EtcdCluster& cluster) : cluster_{cluster}, easy_{new_curl_easy()} {
  auto* easy = easy_.get();
  use_token("");
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail_.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(easy, CURLOPT_XFERINFODATA, &cluster_);
  curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);  // a stalled name look-up must not outlast a call

  const auto& tls = cluster.settings;
  if (!tls.ca.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, tls.ca.c_str());
  if (!tls.certificate.empty()) curl_easy_setopt(easy, CURLOPT_SSLCERT, tls.certificate.c_str());
  if (!tls.key.empty()) curl_easy_setopt(easy, CURLOPT_SSLKEY, tls.key.c_str());
}

void EtcdGateway::use_token(const std::string& token) {
  headers_.reset();
  append(headers_, "Content-Type: application/json");
  append(headers_, "Expect:");
  if (!token.empty()) append(headers_, "Authorization: " + token);
  curl_easy_setopt(easy_.get(), CURLOPT_HTTPHEADER, headers_.get());
}

Result<EtcdGateway::Answer> EtcdGateway::post(std::string_view path, const std::string& body) {
  curl_easy_setopt(easy_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(easy_.get(), CURLOPT_POSTFIELDS, body.c_str());
  const auto& endpoints = cluster_.settings.endpoints;
  const std::size_t first = cluster_.preferred;
  outage_.reset();
  bool reached_one = false;
  std::string faults;
  for (std::size_t tried = 0; tried < endpoints.size() && !cluster_.closing; ++tried) {
    const auto index = (first + tried) % endpoints.size();
    auto url = endpoints[index];
    if (url.ends_with('/')) url.pop_back();
    auto answer =
        attempt(url.append(path), tried + 1 == endpoints.size() ? last_timeout : usual_timeout);
    if (answer) {
      if (tried > 0) cluster_.preferred = index;
      answer->repeated = reached_one;
      return answer;
    }
    reached_one = reached_one || answer.error().code != ErrorCode::connect;
    faults += fmt::format("; {}: {}", endpoints[index], answer.error().message);
  }
  outage_ = Error{ErrorCode::unavailable, "etcd is out of reach" + printable(faults)};
  return fail(*outage_);
}

Result<EtcdGateway::Answer> EtcdGateway::attempt(const std::string& url, Duration timeout) {
  Answer answer;
  curl_easy_setopt(easy_.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(easy_.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  curl_easy_setopt(easy_.get(), CURLOPT_WRITEDATA, &answer.body);
  if (const auto code = curl_easy_perform(easy_.get()); code != CURLE_OK) {
    long bytes_sent = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_REQUEST_SIZE, &bytes_sent);
    return fail(bytes_sent == 0 ? ErrorCode::connect : ErrorCode::unavailable,
                detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code));
  }
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &answer.status);
  if (answer.status == 404 && !answer.body.starts_with('{')) {
    return fail(ErrorCode::connect, "HTTP 404; etcd needs enable-grpc-gateway");
  }
  // Such as a member without a leader, where another may do better.
  if (answer.status >= 500 || answer.status == 408) {
    constexpr std::size_t most_quoted = 200;
    return fail(ErrorCode::unavailable,
                fmt::format("HTTP {} {}", answer.status, answer.body.substr(0, most_quoted)));
  }
  return answer;
}

}  // namespace serene
