#include "net/fetch/verified_chains.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>
#include <openssl/x509_vfy.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>

namespace serene {
namespace {

constexpr int longest_chain = 5;

// Names the roots by their address, and the certificates that the server sent by their digests.
std::optional<std::string> key_of(X509_STORE_CTX& context) {
  const auto* const sent = X509_STORE_CTX_get0_untrusted(&context);
  if (sk_X509_num(sent) > longest_chain ||
      sk_X509_value(sent, 0) != X509_STORE_CTX_get0_cert(&context))
    return std::nullopt;
  auto key = fmt::format("{} ", fmt::ptr(X509_STORE_CTX_get0_store(&context)));
  for (int index = 0; index < sk_X509_num(sent); ++index) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    if (X509_digest(sk_X509_value(sent, index), EVP_sha256(), digest.data(), nullptr) != 1)
      return std::nullopt;
    key.append(digest.begin(), digest.end());
  }
  return key;
}

std::optional<std::time_t> seconds_of(const ASN1_TIME* time) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(time, &parts) != 1) return std::nullopt;
  return timegm(&parts);
}

}  // namespace

bool VerifiedChains::has(X509_STORE_CTX& context) {
  const auto key = key_of(context);
  if (!key) return false;
  const auto today = std::time(nullptr);
  const std::scoped_lock lock{mutex_};
  const auto* const verdict = by_key_.find(*key, steady_now());
  return verdict != nullptr && verdict->from < today && today < verdict->until;
}

void VerifiedChains::add(X509_STORE_CTX& context) {
  const auto key = key_of(context);
  auto* const roots = X509_STORE_CTX_get0_store(&context);
  if (!key || X509_STORE_up_ref(roots) != 1) return;
  Verdict verdict{.roots{roots}, .until = std::numeric_limits<std::time_t>::max()};
  const auto* const chain = X509_STORE_CTX_get0_chain(&context);
  for (int index = 0; index < sk_X509_num(chain); ++index) {
    const auto from = seconds_of(X509_get0_notBefore(sk_X509_value(chain, index)));
    const auto until = seconds_of(X509_get0_notAfter(sk_X509_value(chain, index)));
    if (!from || !until) return;
    verdict.from = std::max(verdict.from, *from);
    verdict.until = std::min(verdict.until, *until);
  }
  const std::scoped_lock lock{mutex_};
  by_key_.put(*key, std::move(verdict), steady_now());
}

}  // namespace serene
