#include "actors/control/call.hpp"

#include <fmt/format.h>

#include <charconv>
#include "base/bytes.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

constexpr std::size_t usual_page = 500;
constexpr std::size_t largest_page = 5'000;

}  // namespace

Url Call::url() const {
  return value_or_throw(Url::from_pasted(command.argument("url")));
}

std::string Call::host(const std::string& argument) const {
  return value_or_throw(Url::from_pasted(command.argument(argument))).host();
}

std::size_t Call::limit() const {
  const auto text = command.argument("limit");
  if (text.empty()) return usual_page;
  std::size_t limit = 0;
  const auto* const last = text.data() + text.size();
  if (std::from_chars(text.data(), last, limit).ptr != last || limit == 0) {
    throw Failure{ErrorCode::usage,
                  fmt::format("the limit {} is not a positive number", in_quotes(text))};
  }
  return std::min(limit, largest_page);
}

void Call::run(const std::function<void(const Call&)>& step) const {
  try {
    step(*this);
  } catch (const Failure& failure) {
    respond(fail(failure.error()));
  }
}

const Handler& handler_for(std::string_view name, Handler CommandHandler::* half) {
  static const std::array topics{feed_commands(),  image_commands(), host_commands(),
                                 event_commands(), stats_commands(), node_commands()};
  for (const auto& topic : topics) {
    const auto found = std::ranges::find(topic, name, &CommandHandler::name);
    if (found != topic.end() && (*found).*half) return (*found).*half;
  }
  throw Failure{ErrorCode::usage, fmt::format("the node knows no command {}", in_quotes(name))};
}

std::string to_cursor(std::string_view bytes) {
  return to_base64(bytes, Base64::url);
}

std::string from_cursor(const std::string& cursor) {
  if (auto bytes = from_base64(cursor, Base64::url)) return std::move(*bytes);
  throw Failure{ErrorCode::usage, "the cursor or receipt is not one that serenebot gave out"};
}

}  // namespace serene
