#pragma once

#include "actors/host/outcome.hpp"
#include "actors/runtime/actor.hpp"

namespace serene {

// A preview of a larger feed shows only its first entries.
constexpr std::size_t preview_bytes = 8'000'000;

// What a preview can say without a request (P15). A failing feed keeps its backoff.
std::optional<Result<Previewed>> stored_preview(const Store& store, const Url& url, Time now);

// A failure is kept too, so that a popular broken feed is not fetched for every visitor.
Change keep_preview(const Url& url, const Result<Previewed>& preview, Time now);

// Parses a response, and keeps as much of it as a preview shows.
Task<Result<Previewed>> parse_preview(Actor& self, Outcome outcome);

}  // namespace serene
