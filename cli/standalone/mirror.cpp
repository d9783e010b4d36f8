#include <fmt/format.h>

#include "cli/client/subscription_lists.hpp"
#include "cli/standalone/standalone.hpp"
#include "formats/lists/prefixed.hpp"
#include "formats/text/scan.hpp"
#include "util/files.hpp"

namespace serene {
namespace {

// The base may end with the route or not. It is never repeated, since it may hold a token.
std::string prefix_from(std::string base) {
  while (base.ends_with('/')) base.pop_back();
  if (!base.ends_with("/mirror")) base += "/mirror";
  std::string_view rest = base;
  const auto scheme = take_through(rest, "://");
  if (contains(rest, "@")) take_through(rest, "@");
  if (!Url::parse(fmt::format("{}://{}", scheme, rest)) ||
      base.find_first_of("?# \"") != std::string::npos) {
    throw Failure{ErrorCode::usage,
                  "--base must be a node's API as the reader reaches it, such as "
                  "http://reader:TOKEN@127.0.0.1:8201"};
  }
  return base + "/";
}

}  // namespace

int run_mirror(const Invocation& call, const Console& console) {
  const auto file = call.value("file");
  const auto prefix = prefix_from(call.value("base"));
  const auto list = with_prefix(value_or_throw(read_file(file, most_list_bytes)), prefix);
  if (!list) throw Failure{list.error().code, file + ": " + list.error().message};
  console.write(list->text);
  for (const auto line : list->lines_left) {
    console.note(
        fmt::format("{}, line {}: left as it is, since the mirror takes only http and "
                    "https URLs without a password",
                    file, line));
  }
  return 0;
}

}  // namespace serene
