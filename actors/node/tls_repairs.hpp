#pragma once

#include "net/signing/secrets.hpp"

namespace serene {

// CAF 0.17 mishandles connections in ways that let a stranger disturb the healthy ones, pin a core
// or end the process. To mend that, the executable defines some functions of OpenSSL and the C
// library itself. Throws Failure if they are not in use.
void require_tls_repairs(const TlsIdentity& identity);

}  // namespace serene
