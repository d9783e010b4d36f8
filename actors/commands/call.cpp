#include "actors/commands/call.hpp"

#include <fmt/format.h>

#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t usual_page = 500;
constexpr std::size_t largest_page = 5'000;

Task<EncodedReply> find_and_run(CommandHandler::Step CommandHandler::* step, Command command,
                                BasicCall call) {
  static const std::array topics{feed_commands(),     image_commands(),    host_commands(),
                                 event_commands(),    stats_commands(),    node_commands(),
                                 websub_commands(),   address_commands(),  subscription_commands(),
                                 list_commands(),     settings_commands(), token_commands(),
                                 evidence_commands(), mirror_commands()};
  for (const auto& topic : topics) {
    const auto found = std::ranges::find(topic, command.name, &CommandHandler::name);
    if (found == topic.end() || !((*found).*step)) continue;
    co_return co_await ((*found).*step)(call, command.request);
  }
  throw Failure{ErrorCode::usage, "the node knows no command " + in_quotes(command.name) +
                                      "; use the node's own version of serenebot"};
}

}  // namespace

Task<Result<EncodedReply>> run_step(CommandHandler::Step CommandHandler::* step, Command command,
                                    BasicCall call) {
  return result_of(find_and_run(step, std::move(command), std::move(call)));
}

std::size_t page_size(std::size_t limit) {
  return limit == 0 ? usual_page : std::min(limit, largest_page);
}

std::string to_cursor(std::string_view bytes) {
  return to_base64(bytes, Base64::url);
}

std::string from_cursor(const std::string& cursor) {
  if (auto bytes = from_base64(cursor, Base64::url)) return std::move(*bytes);
  throw Failure{ErrorCode::usage,
                "the cursor or receipt is not one that serenebot gave out; pass it on unchanged"};
}

}  // namespace serene
