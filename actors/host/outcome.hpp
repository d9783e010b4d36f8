#pragma once

#include <optional>

#include "messages/requests.hpp"
#include "model/redirect_chain.hpp"

namespace serene {

// How a fetch ended, after its redirects.
struct Outcome {
  RedirectChain redirects;
  std::optional<Deferral> deferral;  // the fetch has not ended, and can resume from `redirects`
  Result<HttpResponse> response;     // if deferred, the reason

  std::string secret;  // the part of the URL that may not be stored, if any

  bool redirected() const { return !redirects.visited.empty(); }
  int status() const { return response ? response->status : 0; }
  bool failed_with(ErrorCode code) const { return !response && response.error().code == code; }
  // Nothing answered the attempt to connect, so the fault may be our link's (R19). The host marks
  // that, for robots.txt and a first add, by a time to try again.
  bool met_silence() const { return !response && !deferral && response.error().retry_at; }
};

}  // namespace serene
