#include "net/signing/certificates.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "util/bytes.hpp"
#include "util/error.hpp"

namespace serene {
namespace {

using Buffer = Owned<BIO, BIO_free>;

// So that a node whose clock has jumped back can still be reached, by its peers and its operator.
constexpr Duration backdating = 3650 * one_day;
constexpr int serial_bits = 127;

void require(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw Failure{ErrorCode::unavailable,
                std::string{"OpenSSL failed: "} + (reason != nullptr ? reason : "no reason given")};
}

void add_extension(X509& certificate, X509& issuer, int kind, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, &issuer, &certificate, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension{
      X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str())};
  require(extension && X509_add_ext(&certificate, extension.get(), -1) == 1);
}

Certificate unsigned_certificate(const CertificateTerms& terms, EVP_PKEY& key) {
  Certificate certificate{X509_new()};
  const Owned<BIGNUM, BN_free> serial{BN_new()};
  require(certificate && serial);
  auto* draft = certificate.get();
  require(X509_set_version(draft, X509_VERSION_3) == 1);
  require(BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
  require(BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(draft)) != nullptr);
  require(X509_gmtime_adj(X509_getm_notBefore(draft), -(backdating / 1s)) != nullptr);
  require(X509_gmtime_adj(X509_getm_notAfter(draft), terms.lifetime / 1s) != nullptr);
  const auto name = terms.name.substr(0, ub_common_name);
  require(X509_NAME_add_entry_by_NID(X509_get_subject_name(draft), NID_commonName, MBSTRING_UTF8,
                                     unsigned_data(name), static_cast<int>(name.size()), -1,
                                     0) == 1);
  require(X509_set_pubkey(draft, &key) == 1);
  add_extension(*draft, *draft, NID_subject_key_identifier, "hash");
  return certificate;
}

void sign(X509& certificate, X509& issuer, EVP_PKEY& issuer_key) {
  require(X509_set_issuer_name(&certificate, X509_get_subject_name(&issuer)) == 1);
  add_extension(certificate, issuer, NID_authority_key_identifier, "keyid");
  require(X509_sign(&certificate, &issuer_key, EVP_sha256()) > 0);
}

std::string content_of(const Buffer& buffer) {
  char* data = nullptr;
  const auto size = BIO_get_mem_data(buffer.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

Buffer buffer_over(std::string_view text) {
  return Buffer{BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))};
}

// Without it OpenSSL would ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

}  // namespace

PrivateKey new_private_key() {
  PrivateKey key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  require(key != nullptr);
  return key;
}

Certificate new_ca_certificate(const CertificateTerms& terms, EVP_PKEY& key) {
  auto certificate = unsigned_certificate(terms, key);
  add_extension(*certificate, *certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  add_extension(*certificate, *certificate, NID_key_usage, "critical,keyCertSign,cRLSign");
  sign(*certificate, *certificate, key);
  return certificate;
}

Certificate issue_certificate(const CertificateTerms& terms, EVP_PKEY& key, const Credentials& ca) {
  auto certificate = unsigned_certificate(terms, key);
  auto& issuer = *ca.certificate;
  add_extension(*certificate, issuer, NID_basic_constraints, "critical,CA:FALSE");
  add_extension(*certificate, issuer, NID_key_usage, "critical,digitalSignature");
  add_extension(*certificate, issuer, NID_ext_key_usage, "serverAuth,clientAuth");
  if (!terms.alternative_names.empty()) {
    add_extension(*certificate, issuer, NID_subject_alt_name, terms.alternative_names);
  }
  sign(*certificate, issuer, *ca.key);
  return certificate;
}

std::string to_pem(const EVP_PKEY& key) {
  const Buffer buffer{BIO_new(BIO_s_mem())};
  require(PEM_write_bio_PrivateKey(buffer.get(), &key, nullptr, nullptr, 0, nullptr, nullptr) == 1);
  return content_of(buffer);
}

std::string to_pem(const X509& certificate) {
  const Buffer buffer{BIO_new(BIO_s_mem())};
  require(PEM_write_bio_X509(buffer.get(), &certificate) == 1);
  return content_of(buffer);
}

// The functions below clear OpenSSL's error queue, where a leftover fails this thread's next TLS
// call.

PrivateKey private_key_from_pem(std::string_view text) {
  PrivateKey key{PEM_read_bio_PrivateKey(buffer_over(text).get(), nullptr, no_passphrase, nullptr)};
  ERR_clear_error();
  return key;
}

Certificate certificate_from_pem(std::string_view text) {
  Certificate found{PEM_read_bio_X509(buffer_over(text).get(), nullptr, no_passphrase, nullptr)};
  ERR_clear_error();
  return found;
}

bool belong_together(const Credentials& credentials) {
  const int match = X509_check_private_key(credentials.certificate.get(), credentials.key.get());
  ERR_clear_error();
  return match == 1;
}

std::optional<std::string> reason_to_refuse(X509& certificate, X509& ca) {
  const Owned<X509_STORE, X509_STORE_free> trusted{X509_STORE_new()};
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check{X509_STORE_CTX_new()};
  require(trusted && check && X509_STORE_add_cert(trusted.get(), &ca) == 1);
  require(X509_STORE_CTX_init(check.get(), trusted.get(), &certificate, nullptr) == 1);
  const bool accepted = X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (accepted) return std::nullopt;
  switch (const int error = X509_STORE_CTX_get_error(check.get())) {
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
      return "it comes from another CA";
    default:
      return X509_verify_cert_error_string(error);
  }
}

}  // namespace serene
