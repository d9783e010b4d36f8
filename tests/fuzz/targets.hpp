#pragma once

#include <array>
#include <string_view>

// Each target gives any bytes to a reader, and throws if what comes back breaks a rule.
namespace serene::fuzz {

void feed_target(std::string_view bytes);
void html_target(std::string_view bytes);
void robots_target(std::string_view bytes);
void date_target(std::string_view bytes);
void header_target(std::string_view bytes);
void record_target(std::string_view bytes);

struct Target {
  std::string_view name;  // also that of its folder of seeds
  void (*run)(std::string_view bytes);
};

inline constexpr std::array targets{
    Target{"feed", feed_target}, Target{"html", html_target},     Target{"robots", robots_target},
    Target{"date", date_target}, Target{"header", header_target}, Target{"record", record_target}};

}  // namespace serene::fuzz
