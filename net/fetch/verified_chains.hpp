#pragma once

#include <openssl/x509.h>

#include <mutex>

#include "net/fetch/expiring_cache.hpp"
#include "util/handles.hpp"

namespace serene {

// The chains that have passed. The same bytes pass again under the same roots, for as long as every
// certificate is within its dates. libcurl checks the host's name apart from this, each time.
// Safe to call from any thread.
class VerifiedChains {
 public:
  bool has(X509_STORE_CTX& context);
  // After X509_verify_cert has accepted the context.
  void add(X509_STORE_CTX& context);

 private:
  struct Verdict {
    Owned<X509_STORE, X509_STORE_free> roots;  // held, so that no others get their address
    std::time_t from = 0;
    std::time_t until = 0;
  };

  std::mutex mutex_;
  ExpiringCache<Verdict> by_key_{32'768, one_day};  // guarded by mutex_
};

}  // namespace serene
