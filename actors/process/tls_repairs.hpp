#pragma once

namespace serene {

// CAF 0.17 mishandles OpenSSL in two ways that let a stranger disturb healthy connections. The
// executable defines OpenSSL's functions itself to mend that. Throws Failure if they are not in
// use.
void require_tls_repairs();

}  // namespace serene
