#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>

#include "messages/interfaces.hpp"
#include "util/codec.hpp"

namespace serene {

template <Message Request, std::uint32_t kind = 0>
Envelope pack(const Request& request) {
  if constexpr (std::is_same_v<Request, std::tuple_element_t<kind, RemoteRequests>>) {
    return {.kind = kind, .request = encode(request)};
  } else {
    return pack<Request, kind + 1>(request);
  }
}

// Calls `use` with the request inside. Throws Failure if it is damaged or of an unknown kind.
template <std::uint32_t kind = 0>
void unpack(const Envelope& envelope, const auto& use) {
  if constexpr (kind == std::tuple_size_v<RemoteRequests>) {
    throw Failure{ErrorCode::unavailable, "this node is too old to understand the request"};
  } else if (envelope.kind == kind) {
    use(decode<std::tuple_element_t<kind, RemoteRequests>>(envelope.request));
  } else {
    unpack<kind + 1>(envelope, use);
  }
}

}  // namespace serene
