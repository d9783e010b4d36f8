#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The settings as someone wrote them, each with the place that an error should point at. Whatever
// fails here throws Failure (bad_config).
namespace serene {

struct GivenValue {
  std::string subject;  // its key, or "each item of" its key
  std::string place;    // a file and a line, or a variable
  std::string as_written;
  std::filesystem::path folder;  // where a relative path starts
  // A variable can be read as either of these.
  std::optional<std::string> text;
  std::optional<std::vector<GivenValue>> items;
  std::optional<std::int64_t> number;  // only from a file
  std::optional<bool> truth;           // likewise

  [[noreturn]] void refuse(std::string_view message) const;
};

struct GivenSection {
  std::string place;
  std::map<std::string, GivenValue, std::less<>> values;

  bool has(std::string_view key) const { return values.contains(key); }
  // Points at the key, or at the section if the key is absent.
  [[noreturn]] void refuse(std::string_view key, std::string_view message) const;
};

// The names that may be used.
struct SectionNames {
  std::string_view name;
  bool repeats = false;
  std::vector<std::string_view> keys;

  std::string title() const;
};

// By the section's name. Only a section that repeats has more than one.
using GivenSections = std::map<std::string, std::vector<GivenSection>, std::less<>>;

GivenSections given_in_file(std::string_view text, const std::filesystem::path& file,
                            const std::vector<SectionNames>& known,
                            bool passes_over_others = false);

// Reads the variables SERENEBOT_SECTION_KEY. One that is empty counts as not set.
std::map<std::string, GivenSection, std::less<>> given_in_environment(
    const std::map<std::string, std::string>& environment, const std::vector<SectionNames>& known);

// The variables of this process that could be settings.
std::map<std::string, std::string> process_environment();

}  // namespace serene
