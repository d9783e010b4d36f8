#include "net/fetch/intermediates.hpp"

#include <openssl/x509_vfy.h>

namespace serene {
namespace {

constexpr int longest_chain = 8;

void free_list(STACK_OF(X509) * list) {
  sk_X509_pop_free(list, X509_free);
}

std::string key_of(const X509_NAME* name) {
  const unsigned char* bytes = nullptr;
  std::size_t size = 0;
  X509_NAME_get0_der(name, &bytes, &size);
  return {bytes, bytes + size};
}

}  // namespace

int Intermediates::verify(X509_STORE_CTX& context) {
  const auto now = steady_now();
  auto* const sent = X509_STORE_CTX_get0_untrusted(&context);
  const Owned<STACK_OF(X509), free_list> offered{X509_chain_up_ref(sent)};
  if (!offered) return 0;
  for (int index = 0; index < std::min(sk_X509_num(offered.get()), longest_chain); ++index) {
    const auto* issuer = X509_get_issuer_name(sk_X509_value(offered.get(), index));
    if (X509_find_by_subject(offered.get(), issuer) != nullptr) continue;
    const std::scoped_lock lock{mutex_};
    if (const auto* known = by_subject_.find(key_of(issuer), now))
      X509_add_cert(offered.get(), known->get(), X509_ADD_FLAG_UP_REF);
  }
  X509_STORE_CTX_set0_untrusted(&context, offered.get());
  const int verdict = X509_verify_cert(&context);
  X509_STORE_CTX_set0_untrusted(&context, sent);
  if (verdict <= 0) return verdict;
  const auto* chain = X509_STORE_CTX_get0_chain(&context);
  for (int index = 1; index + 1 < sk_X509_num(chain); ++index) {
    auto* certificate = sk_X509_value(chain, index);
    X509_up_ref(certificate);
    const std::scoped_lock lock{mutex_};
    by_subject_.put(key_of(X509_get_subject_name(certificate)), Owned<X509, X509_free>{certificate},
                    now);
  }
  return verdict;
}

}  // namespace serene
