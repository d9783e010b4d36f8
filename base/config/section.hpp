#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/settings.hpp"

namespace serene {

// What a text value must look like.
struct Shape {
  std::string_view wanted;  // completes "... must be"
  std::function<bool(const std::string&)> fits;
};

// One table of cluster.conf, read strictly. Each `read` leaves its target alone if the key is
// absent, and throws Failure (bad_config) with the line if the value is wrong.
class Section {
 public:
  using Keys = std::vector<std::string_view>;

  // Throws if the table has any other key.
  Section(const toml::table& table, std::filesystem::path file, std::string title,
          const Keys& keys);

  Section table(std::string_view key, const Keys& keys) const;
  std::vector<Section> tables(std::string_view key, const Keys& keys) const;

  bool has(std::string_view key) const { return table_->contains(key); }
  bool has_list(std::string_view key) const { return table_->get_as<toml::array>(key) != nullptr; }
  void require(const Keys& keys) const;

  void read(std::string_view key, std::string& target, const Shape& shape) const;
  void read(std::string_view key, std::vector<std::string>& target, const Shape& shape) const;
  void read(std::string_view key, Duration& target, Duration least, Duration most) const;
  void read(std::string_view key, std::optional<Endpoint>& target) const;
  void read_size(std::string_view key, std::uint64_t& target) const;
  void read_path(std::string_view key, std::filesystem::path& target) const;

  // Points at the key's line, or at the table's if the key is absent.
  [[noreturn]] void refuse(std::string_view key, std::string_view message) const;

 private:
  [[noreturn]] void refuse_at(const toml::node& node, std::string_view message) const;
  std::string text_of(const toml::node& node, std::string_view subject, const Shape& shape) const;

  const toml::table* table_;
  std::filesystem::path file_;
  std::string title_;
};

}  // namespace serene
