#include "cli/logging.hpp"

#include <spdlog/pattern_formatter.h>

#include "formats/text/scan.hpp"

namespace serene {
namespace {

class MessageWithoutQueries : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const auto text = without_queries({message.payload.data(), message.payload.size()});
    line.append(text.data(), text.data() + text.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<MessageWithoutQueries>();
  }
};

}  // namespace

std::string without_queries(std::string_view text) {
  std::string result;
  while (contains(text, "://")) {
    result.append(take_through(text, "://")).append("://");
    // A quote within the URL is escaped.
    auto url = take_while(text, [escaped = false](char letter) mutable {
      const bool ends = letter == ' ' || (letter == '"' && !escaped);
      escaped = letter == '\\' && !escaped;
      return !ends;
    });
    const bool has_query = contains(url, "?");
    result.append(take_through(url, "?")).append(has_query ? "?..." : "");
  }
  return result.append(text);
}

std::unique_ptr<spdlog::formatter> log_formatter() {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<MessageWithoutQueries>('*').set_pattern("%Y-%m-%dT%H:%M:%SZ %^%l%$ %*");
  return formatter;
}

}  // namespace serene
