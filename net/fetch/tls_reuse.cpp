#include "net/fetch/tls_reuse.hpp"

#include <dlfcn.h>

namespace serene {
namespace {

constexpr long largest_kept_certificate = 16'384;

thread_local TlsReuse* reuse = nullptr;

template <class Function>
Function* from_openssl(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

SSL_CTX* new_context(const SSL_METHOD* method) {
  static auto* const make = from_openssl<decltype(SSL_CTX_new)>("SSL_CTX_new");
  return make(method);
}

X509* decode_certificate(X509** into, const unsigned char** bytes, long size) {
  static auto* const decode = from_openssl<decltype(d2i_X509)>("d2i_X509");
  return decode(into, bytes, size);
}

}  // namespace

TlsReuse::TlsReuse() {
  reuse = this;
}

TlsReuse::~TlsReuse() {
  reuse = nullptr;
}

// libcurl sets the context up again each time. A connection copies what may differ, such as the
// protocols on offer, as it is made.
SSL_CTX* TlsReuse::context(const SSL_METHOD* method) {
  if (!context_) context_.reset(new_context(method));
  auto* const no_roots = context_ ? X509_STORE_new() : nullptr;
  if (no_roots == nullptr) return nullptr;
  // When libcurl reads the CA file again it adds to this store, so a withdrawn root would stay.
  SSL_CTX_set_cert_store(context_.get(), no_roots);
  SSL_CTX_up_ref(context_.get());
  return context_.get();
}

X509* TlsReuse::certificate(X509** into, const unsigned char** bytes, long size) {
  if (into == nullptr || size <= 0 || size > largest_kept_certificate)
    return decode_certificate(into, bytes, size);
  const auto* const end = *bytes + size;
  const std::string key{*bytes, end};
  const auto now = steady_now();
  if (const auto known = certificates_.take(key, now)) {
    X509_up_ref(known->get());
    X509_free(std::exchange(*into, known->get()));
    *bytes = end;
  } else if (decode_certificate(into, bytes, size) == nullptr) {
    return nullptr;
  }
  if (*bytes == end) {
    X509_up_ref(*into);
    certificates_.put(key, Owned<X509, X509_free>{*into}, now);
  }
  return *into;
}

}  // namespace serene

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
SSL_CTX* SSL_CTX_new(const SSL_METHOD* method) {
  using namespace serene;
  return reuse != nullptr ? reuse->context(method) : new_context(method);
}

X509* d2i_X509(X509** into, const unsigned char** bytes, long size) {
  using namespace serene;
  return reuse != nullptr ? reuse->certificate(into, bytes, size)
                          : decode_certificate(into, bytes, size);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
