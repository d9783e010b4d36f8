#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>

#include "base/codec.hpp"
#include "messages/interfaces.hpp"

namespace serene {

template <Message Request, std::uint32_t kind = 0>
Parcel pack(const Request& request) {
  if constexpr (std::is_same_v<Request, std::tuple_element_t<kind, RemoteRequests>>) {
    return {.kind = kind, .request = encode(request)};
  } else {
    return pack<Request, kind + 1>(request);
  }
}

// Calls `use` with the request inside. Throws Failure if it is damaged or of an unknown kind.
template <std::uint32_t kind = 0>
void unpack(const Parcel& parcel, const auto& use) {
  if constexpr (kind == std::tuple_size_v<RemoteRequests>) {
    throw Failure{ErrorCode::unavailable, "this node is too old to understand the request"};
  } else if (parcel.kind == kind) {
    use(decode<std::tuple_element_t<kind, RemoteRequests>>(parcel.request));
  } else {
    unpack<kind + 1>(parcel, use);
  }
}

}  // namespace serene
