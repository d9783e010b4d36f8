#pragma once

#include <openssl/x509.h>

#include <mutex>

#include "net/fetch/expiring_cache.hpp"
#include "util/handles.hpp"

namespace serene {

// The intermediate certificates of chains that were verified. Like a browser, we use them to
// complete the chain of a server that sends only its own certificate. They are trusted no more than
// if the server had sent them.
class Intermediates {
 public:
  // As X509_verify_cert. Safe to call from any thread.
  int verify(X509_STORE_CTX& context);

 private:
  std::mutex mutex_;
  ExpiringCache<Owned<X509, X509_free>> by_subject_{4096, 30 * one_day};  // guarded by mutex_
};

}  // namespace serene
