#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "util/time.hpp"

// The figures that publishers are promised. The actors and the public page both read them here,
// so the page cannot drift from the behaviour. P and R numbers refer to docs/behaviour.md.
namespace serene::promised {

constexpr std::size_t page_bytes = 1'000'000;  // P4
constexpr std::array<std::string_view, 3> icon_paths{"/favicon.ico", "/apple-touch-icon.png",
                                                     "/apple-touch-icon-precomposed.png"};  // P5
constexpr Duration page_verdict_lifetime = 30 * one_day;                                    // P6
constexpr std::array<Duration, 3> page_retries{30s, 1min, 2min};                            // P7
constexpr Duration page_rest = 1h;                                                          // P7
constexpr Duration throttled_page_rest = 7 * one_day;                                       // P8
constexpr Duration first_backoff = 15min;                                                   // P9
constexpr Duration longest_backoff = one_day;                                               // P9
constexpr Duration longest_poll_crawl_delay = 60s;                                          // P13

constexpr Duration first_host_pause = 1min;             // R4
constexpr Duration longest_host_pause = 1h;             // R4
constexpr std::size_t feeds_failing_for_pause = 3;      // R4
constexpr Duration connect_time = 15s;                  // R16
constexpr std::size_t redirect_hops = 10;               // R5
constexpr std::size_t robots_bytes = 500UL * 1024;      // R6
constexpr std::size_t robots_redirect_hops = 5;         // R6
constexpr Duration robots_lifetime = one_day;           // R6
constexpr Duration robots_failure_lifetime = 1h;        // R6
constexpr Duration first_interval = 1h;                 // R9
constexpr Duration longest_retry_after = 30 * one_day;  // R10
constexpr unsigned polls_to_confirm_move = 3;           // R11
constexpr std::size_t pages_per_poll = 100;             // R12
constexpr unsigned page_rounds = 2;                     // R13
constexpr std::size_t icon_bytes = 1'000'000;           // R14
constexpr Duration icon_lifetime = 7 * one_day;         // R14
constexpr std::size_t feed_bytes = 50'000'000;          // R16
constexpr std::size_t hub_bytes = 16'384;               // R16
constexpr Duration feed_time = 60s;                     // R16
constexpr Duration other_time = 15s;                    // R16
constexpr std::size_t xml_depth = 256;                  // R16
constexpr Duration first_push_spacing = 30s;            // R17
constexpr Duration preview_lifetime = one_day;

}  // namespace serene::promised
