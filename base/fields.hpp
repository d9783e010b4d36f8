#pragma once

#include <tuple>

// Names the members that are stored and sent, in order. Stored data outlives the program, so a
// list only ever grows at its end.
#define SERENE_FIELDS(...)        \
  auto fields() {                 \
    return std::tie(__VA_ARGS__); \
  }                               \
  auto fields() const {           \
    return std::tie(__VA_ARGS__); \
  }
