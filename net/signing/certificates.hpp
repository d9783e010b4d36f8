#pragma once

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <optional>
#include <string>
#include <string_view>

#include "util/handles.hpp"
#include "util/time.hpp"

// X.509 with ECDSA P-256 keys. These throw Failure if OpenSSL itself fails.
namespace serene {

using PrivateKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;

struct Credentials {
  Certificate certificate;
  PrivateKey key;
};

struct CertificateTerms {
  std::string name;
  Duration lifetime{};
  std::string alternative_names;  // optional, such as "DNS:a.example,IP:127.0.0.1"
};

PrivateKey new_private_key();
Certificate new_ca_certificate(const CertificateTerms& terms, EVP_PKEY& key);
// Good for a TLS client and for a TLS server.
Certificate issue_certificate(const CertificateTerms& terms, EVP_PKEY& key, const Credentials& ca);

std::string to_pem(const EVP_PKEY& key);
std::string to_pem(const X509& certificate);
// Null if the text holds none.
PrivateKey private_key_from_pem(std::string_view text);
Certificate certificate_from_pem(std::string_view text);

bool belong_together(const Credentials& credentials);
// Why a peer that trusts only this CA would refuse the certificate now, if it would.
std::optional<std::string> reason_to_refuse(X509& certificate, X509& ca);

}  // namespace serene
