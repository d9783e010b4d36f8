#pragma once

#include "actors/host/outcome.hpp"
#include "storage/records.hpp"

// When an article page is tried, tried again and given up (P6-P8, R12, R13).
namespace serene {

// No further request will be made while the record lasts.
bool has_verdict(const PageRecord& record);

// If the next try fails, the page rests or is given up.
bool next_try_ends_round(const PageRecord& record);

// Whether a response is worth parsing for an image.
bool is_html_page(const Result<HttpResponse>& response);

// `image_url` is what the parser found, for an HTML page.
PageRecord after_attempt(PageRecord record, const Outcome& outcome,
                         const std::optional<Result<std::string>>& image_url, Time now,
                         Time wall_clock);

}  // namespace serene
