#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/settings.hpp"
#include "net/signing/key_ring.hpp"
#include "net/signing/message_signature.hpp"
#include "util/http.hpp"
#include "util/url.hpp"

namespace serene {

constexpr std::string_view key_directory_path = "/.well-known/http-message-signatures-directory";

// Web Bot Auth (P16), as docs/signatures.md describes it. Any number of threads may share one.
class RequestSigner {
 public:
  // Throws Failure (bad_config) if the bot's URL or signature agent is not a URL.
  RequestSigner(const BotSettings& bot, KeyRing ring);

  // Signature-Agent, Signature-Input and Signature for one request.
  Headers sign(const Url& url, Time now, std::string_view method = "GET") const;

  // The answer at `key_directory_path`, signed by each key for the configured authority only.
  HttpResponse directory(Time now) const;

  const KeyRing& ring() const { return ring_; }

 private:
  struct ExpandedKey {
    Ed25519Key key;
    std::string id;
  };

  KeyRing ring_;
  std::vector<ExpandedKey> expanded_;  // in the ring's order
  AgentForm form_;
  std::string quoted_agent_;
  std::string authority_;
};

// The body of /bot/ips.json (P17). Repeats, and whatever is not an address, are left out.
std::string ip_list(const std::vector<std::string>& addresses, Time now);

// The `synctoken` of that list, which changes only with the addresses.
std::string ip_list_version(std::vector<std::string> addresses);

}  // namespace serene
