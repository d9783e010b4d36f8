#include "net/fetch/tls_reuse.hpp"

#include <gtest/gtest.h>
#include <openssl/x509_vfy.h>

#include "net/fetch/verified_chains.hpp"
#include "net/signing/certificates.hpp"

namespace serene {
namespace {

using Context = Owned<SSL_CTX, SSL_CTX_free>;
using Roots = Owned<X509_STORE, X509_STORE_free>;

class Certificates : public testing::Test {
 protected:
  Certificates() { ca.certificate = new_ca_certificate({"CA", 1h}, *ca.key); }

  Certificate issue(Duration lifetime = 1h) const {
    return issue_certificate({"site", lifetime}, *new_private_key(), ca);
  }

  Roots roots() const {
    Roots store{X509_STORE_new()};
    X509_STORE_add_cert(store.get(), ca.certificate.get());
    return store;
  }

  // Whether the chain was known. It is verified as of `checked_at`, and added if it passes.
  bool meet(const Certificate& leaf, const Roots& trusted,
            std::time_t checked_at = std::time(nullptr)) {
    const Owned<X509_STORE_CTX, X509_STORE_CTX_free> context{X509_STORE_CTX_new()};
    auto* const sent = sk_X509_new_null();
    sk_X509_push(sent, leaf.get());
    X509_STORE_CTX_init(context.get(), trusted.get(), leaf.get(), sent);
    X509_STORE_CTX_set_time(context.get(), 0, checked_at);
    const bool known = verified.has(*context);
    EXPECT_EQ(X509_verify_cert(context.get()), 1);
    verified.add(*context);
    sk_X509_free(sent);
    return known;
  }

  Credentials ca{nullptr, new_private_key()};
  VerifiedChains verified;
};

std::string bytes_of(const Certificate& certificate) {
  std::string bytes(i2d_X509(certificate.get(), nullptr), '\0');
  auto* end = reinterpret_cast<unsigned char*>(bytes.data());
  i2d_X509(certificate.get(), &end);
  return bytes;
}

// As a handshake does it.
Certificate decoded(const std::string& bytes) {
  const auto* const start = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto* next = start;
  auto* certificate = X509_new();
  const bool is_sound = d2i_X509(&certificate, &next, std::ssize(bytes)) != nullptr;
  Certificate owned{certificate};
  return is_sound && next == start + bytes.size() ? std::move(owned) : nullptr;
}

TEST_F(Certificates, OnlyTheSameBytesGiveTheSameCertificate) {
  const auto bytes = bytes_of(issue());
  EXPECT_NE(decoded(bytes), decoded(bytes));
  const TlsReuse reuse;
  const auto first = decoded(bytes);
  ASSERT_NE(first, nullptr);
  EXPECT_EQ(decoded(bytes), first);
  auto forged = bytes;
  forged.back() ^= 1;
  EXPECT_EQ(bytes_of(decoded(forged)), forged);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(decoded(bytes + "x"), nullptr);
    EXPECT_EQ(decoded(bytes.substr(1)), nullptr);
  }
}

TEST_F(Certificates, ASharedContextKeepsNoRootForItsNextUser) {
  const TlsReuse reuse;
  const Context first{SSL_CTX_new(TLS_client_method())};
  X509_STORE_add_cert(SSL_CTX_get_cert_store(first.get()), ca.certificate.get());
  const Context second{SSL_CTX_new(TLS_client_method())};
  EXPECT_EQ(first, second);
  EXPECT_EQ(sk_X509_OBJECT_num(X509_STORE_get0_objects(SSL_CTX_get_cert_store(second.get()))), 0);
}

TEST_F(Certificates, AChainIsKnownOnlyUnderTheRootsThatPassedIt) {
  const auto leaf = issue();
  const auto trusted = roots();
  EXPECT_FALSE(meet(leaf, trusted));
  EXPECT_TRUE(meet(leaf, trusted));
  EXPECT_FALSE(meet(issue(), trusted));
  EXPECT_FALSE(meet(leaf, roots()));
}

TEST_F(Certificates, AChainIsNotKnownOnceAnyOfItHasExpired) {
  const auto a_minute_ago = std::time(nullptr) - 60;
  const auto expired = issue(-10s);
  const auto trusted = roots();
  meet(expired, trusted, a_minute_ago);
  EXPECT_FALSE(meet(expired, trusted, a_minute_ago));

  ca.certificate = new_ca_certificate({"CA", -10s}, *ca.key);
  const auto leaf = issue();
  const auto expired_root = roots();
  meet(leaf, expired_root, a_minute_ago);
  EXPECT_FALSE(meet(leaf, expired_root, a_minute_ago));
}

}  // namespace
}  // namespace serene
