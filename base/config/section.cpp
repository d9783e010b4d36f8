#include "base/config/section.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/config/values.hpp"
#include "base/error.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

std::string as_written(const toml::node& node) {
  if (const auto* text = node.as_string()) return fmt::format("\"{}\"", printable(text->get()));
  if (node.is_table()) return "a table";
  if (node.is_array()) return "a list";
  std::ostringstream text;
  text << toml::toml_formatter{node};
  return text.str() + " without quotes";
}

}  // namespace

Section::Section(const toml::table& table, std::filesystem::path file, std::string title,
                 const Keys& keys)
    : table_{&table}, file_{std::move(file)}, title_{std::move(title)} {
  for (const auto& [key, value] : table) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    refuse_at(value, fmt::format("{} has no key \"{}\"; {}", title_, printable(key.str()),
                                 suggestion(key.str(), keys)));
  }
}

Section Section::table(std::string_view key, const Keys& keys) const {
  static const toml::table absent;
  const auto* node = has(key) ? table_->get(key) : &absent;
  if (!node->is_table()) refuse(key, fmt::format("write this section as [{}]", key));
  return {*node->as_table(), file_, fmt::format("[{}]", key), keys};
}

std::vector<Section> Section::tables(std::string_view key, const Keys& keys) const {
  const auto* node = table_->get(key);
  if (node == nullptr) return {};
  if (!node->is_array_of_tables()) refuse(key, fmt::format("start each one with [[{}]]", key));
  std::vector<Section> sections;
  for (const auto& item : *node->as_array()) {
    sections.emplace_back(*item.as_table(), file_, fmt::format("[[{}]]", key), keys);
  }
  return sections;
}

void Section::require(const Keys& keys) const {
  for (const auto key : keys) {
    if (!has(key)) refuse(key, fmt::format("{} needs \"{}\"", title_, key));
  }
}

void Section::read(std::string_view key, std::string& target, const Shape& shape) const {
  if (has(key)) target = text_of(*table_->get(key), key, shape);
}

void Section::read(std::string_view key, std::vector<std::string>& target,
                   const Shape& shape) const {
  if (!has(key)) return;
  const auto* items = table_->get_as<toml::array>(key);
  if (items == nullptr) refuse(key, fmt::format("{0} must be a list: {0} = [\"...\"]", key));
  for (const auto& item : *items) {
    target.push_back(text_of(item, fmt::format("each item of {}", key), shape));
  }
}

void Section::read(std::string_view key, Duration& target, Duration least, Duration most) const {
  if (!has(key)) return;
  const Shape shape{R"(a duration such as "30s", "15m", "12h" or "7d")",
                    [](const auto& text) { return parse_duration(text).has_value(); }};
  target = *parse_duration(text_of(*table_->get(key), key, shape));
  if (target < least || target > most) {
    refuse(key, fmt::format("{} must be between {} and {}", key, describe(least), describe(most)));
  }
}

void Section::read(std::string_view key, std::optional<Endpoint>& target) const {
  if (!has(key)) return;
  const Shape shape{R"(a host and a port such as "127.0.0.1:4201" or "[::1]:4201")",
                    [](const auto& text) { return parse_endpoint(text).has_value(); }};
  target = parse_endpoint(text_of(*table_->get(key), key, shape));
}

void Section::read_size(std::string_view key, std::uint64_t& target) const {
  if (!has(key)) return;
  const Shape shape{R"(a size such as "500MB" or "20GB")",
                    [](const auto& text) { return parse_size(text).has_value(); }};
  target = *parse_size(text_of(*table_->get(key), key, shape));
}

void Section::read_path(std::string_view key, std::filesystem::path& target) const {
  if (!has(key)) return;
  const Shape shape{
      "a path, absolute or relative to this file (~ is not expanded)", [](const std::string& text) {
        return !text.empty() && !text.starts_with('~') && text.find('\0') == std::string::npos;
      }};
  const auto path = text_of(*table_->get(key), key, shape);
  target = (std::filesystem::absolute(file_).parent_path() / path).lexically_normal();
  if (!target.has_filename()) target = target.parent_path();
}

void Section::refuse(std::string_view key, std::string_view message) const {
  refuse_at(has(key) ? *table_->get(key) : *table_, message);
}

void Section::refuse_at(const toml::node& node, std::string_view message) const {
  const auto line = std::max<toml::source_index>(node.source().begin.line, 1);
  throw Failure{ErrorCode::bad_config,
                fmt::format("{}, line {}: {}", file_.string(), line, message)};
}

std::string Section::text_of(const toml::node& node, std::string_view subject,
                             const Shape& shape) const {
  if (const auto* value = node.as_string()) {
    std::string text{trimmed(value->get())};
    if (shape.fits(text)) return text;
  }
  refuse_at(node, fmt::format("{} must be {}, not {}", subject, shape.wanted, as_written(node)));
}

}  // namespace serene
