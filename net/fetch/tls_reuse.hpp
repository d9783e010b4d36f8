#pragma once

#include <openssl/ssl.h>

#include "net/fetch/expiring_cache.hpp"
#include "util/handles.hpp"

namespace serene {

// libcurl makes a TLS context for each connection, and OpenSSL decodes each certificate anew.
// Together that costs more than a handshake's mathematics, and neither has an option against it.
// So the program defines SSL_CTX_new and d2i_X509 itself. On a thread that has one of these objects
// they give what was made before, and elsewhere they call OpenSSL's.
class TlsReuse {
 public:
  TlsReuse();
  ~TlsReuse();
  TlsReuse(const TlsReuse&) = delete;
  TlsReuse& operator=(const TlsReuse&) = delete;

  SSL_CTX* context(const SSL_METHOD* method);
  X509* certificate(X509** into, const unsigned char** bytes, long size);

 private:
  Owned<SSL_CTX, SSL_CTX_free> context_;
  // By their bytes. Intermediates and the certificates of platforms come often enough to stay.
  ExpiringCache<Owned<X509, X509_free>> certificates_{256, one_day};
};

}  // namespace serene
