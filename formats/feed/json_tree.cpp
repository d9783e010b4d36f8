#include "formats/feed/json_tree.hpp"

#include <fmt/core.h>
#include <unicode/utf16.h>

#include "formats/text/scan.hpp"
#include "model/promises.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using nlohmann::json;

const json missing;

// Scripts that shorten a text cut its last emoji in two, and the parser refuses the half.
void replace_lone_surrogates(std::string& text) {
  constexpr std::size_t escape_size = 6;
  const auto unit_at = [&text](std::size_t at) -> std::uint64_t {
    auto rest = std::string_view{text}.substr(at, escape_size);
    return rest.size() == escape_size && take(rest, "\\u") ? whole_number(rest, 16).value_or(0) : 0;
  };
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (U16_IS_LEAD(unit_at(at)) && U16_IS_TRAIL(unit_at(at + escape_size))) {
      at += escape_size;
    } else if (U16_IS_SURROGATE(unit_at(at))) {
      text.replace(at, escape_size, "\\uFFFD");
    }
  }
}

// One odd number, such as 007 or one beyond 64 bits, must not cost the whole document.
// We read numbers as text anyway.
std::string with_numbers_quoted(std::string_view rest) {
  const auto is_in_number = [](char letter) {
    return is_digit(letter) || contains("+-.eE", {&letter, 1});
  };
  std::string text;
  for (bool in_string = false; !rest.empty();) {
    if (!in_string && (is_digit(rest.front()) || rest.front() == '-')) {
      text.append("\"").append(take_while(rest, is_in_number)).append("\"");
      continue;
    }
    if (rest.front() == '"') in_string = !in_string;
    const auto piece = rest.substr(0, rest.front() == '\\' ? 2 : 1);
    text += piece;
    rest.remove_prefix(piece.size());
  }
  return text;
}

void repair(std::string& text) {
  // JSON forbids raw control characters in strings, and a space means the same outside them.
  for (char& letter : text) {
    if (is_space(letter) || is_forbidden_control(letter)) letter = ' ';
  }
  replace_lone_surrogates(text);
  // Caches append a comment. A feed that was cut short stays unbalanced.
  if (contains(text, "}")) text.resize(text.rfind('}') + 1);
}

// Takes the parser's events. Its own builder would round a long ID, and nest to any depth.
class Builder {
 public:
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& written) {
    return written.find_first_of(".eE") == std::string::npos ? parse_error(0, written, 0)
                                                             : add(value);
  }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const json::binary_t& /*value*/) { return false; }
  bool key(const std::string& name) {
    key_ = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return add(json::object()); }
  bool start_array(std::size_t /*size*/) { return add(json::array()); }
  bool end_object() { return end_array(); }
  bool end_array() {
    auto [name, value] = std::move(open_.back());
    open_.pop_back();
    key_ = std::move(name);
    place(std::move(value));
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const auto& /*error*/) {
    tree = fail(ErrorCode::not_a_feed, "its JSON is broken or cut short");
    return false;
  }

  Result<json> tree;

 private:
  bool add(json value) {
    if (!value.is_structured()) {
      place(std::move(value));
    } else if (open_.size() < promised::xml_depth) {
      open_.emplace_back(std::move(key_), std::move(value));
    } else {
      tree = fail(ErrorCode::too_large,
                  fmt::format("its JSON has more than {} levels of nesting", promised::xml_depth));
    }
    return tree.has_value();
  }

  // Of two members with one name, the first counts.
  void place(json value) {
    if (open_.empty()) {
      *tree = std::move(value);
    } else if (auto& parent = open_.back().second; parent.is_array()) {
      parent.push_back(std::move(value));
    } else {
      parent.emplace(key_, std::move(value));
    }
  }

  std::vector<std::pair<std::string, json>> open_;  // each with its name in its parent
  std::string key_;
};

Result<json> tree_of(const std::string& text) {
  Builder builder;
  json::sax_parse(text, &builder);
  return std::move(builder.tree);
}

}  // namespace

Result<json> read_json(std::string text) {
  repair(text);
  auto tree = tree_of(text);
  return tree || tree.error().code == ErrorCode::too_large ? std::move(tree)
                                                           : tree_of(with_numbers_quoted(text));
}

JsonValue JsonValue::operator[](std::string_view name) const {
  const auto found = value_->find(name);
  return JsonValue{found == value_->end() ? missing : *found};
}

JsonValue JsonValue::first() const {
  return JsonValue{is_array() && !value_->empty() ? value_->front() : missing};
}

std::vector<JsonValue> JsonValue::elements() const {
  if (!is_array()) return {};
  return std::vector<JsonValue>(value_->begin(), value_->end());
}

std::string JsonValue::text() const {
  if (is_string()) return std::string{trimmed(value_->get_ref<const std::string&>())};
  return value_->is_number() ? value_->dump() : "";
}

}  // namespace serene
