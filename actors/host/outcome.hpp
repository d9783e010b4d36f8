#pragma once

#include <optional>

#include "messages/requests.hpp"
#include "model/redirect_chain.hpp"

namespace serene {

// Nothing answered the attempt to connect, so the fault may be our link's (R19). The host marks
// that, for robots.txt and a first add, by a time to try again.
inline bool is_silence(const Error& error) {
  return error.retry_at && (error.code == ErrorCode::timeout || error.code == ErrorCode::connect);
}

// How a fetch ended, after its redirects.
struct Outcome {
  RedirectChain redirects;
  std::optional<Deferral> deferral;  // the fetch has not ended, and can resume from `redirects`
  Result<HttpResponse> response;     // if deferred, the reason

  std::string secret;  // the part of the URL that may not be stored, if any

  bool redirected() const { return !redirects.visited.empty(); }
  int status() const { return response ? response->status : 0; }
  bool failed_with(ErrorCode code) const { return !response && response.error().code == code; }
  bool met_silence() const { return !response && !deferral && is_silence(response.error()); }
};

}  // namespace serene
