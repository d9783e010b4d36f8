#include "cli/help.hpp"

#include <gmock/gmock.h>

#include "cli/invocation.hpp"
#include "cli/shell/words.hpp"

namespace serene {
namespace {

using testing::HasSubstr;

std::string help_for(const std::string& command) {
  return help_text(parse_words({command, "--help"}, Place::command_line).spec, Place::command_line);
}

TEST(Help, EveryCommandHasAnExampleThatItAccepts) {
  for (const auto* spec : commands_at(Place::command_line)) {
    EXPECT_EQ(parse_words(split_words(example_of(*spec)), Place::command_line).spec, spec);
    EXPECT_THAT(help_text(spec, Place::command_line),
                HasSubstr("Example: serenebot " + example_of(*spec)));
    if (spec->name != "node") {
      EXPECT_TRUE(spec->parameters.empty() || !spec->example.empty()) << spec->name;
    }
  }
}

TEST(Help, AFamilyNamesItsSubcommands) {
  EXPECT_THAT(help_for("inspect"), HasSubstr("  inspect robots FILE"));
  EXPECT_THAT(help_for("inspect"), testing::Not(HasSubstr("subscribe")));
  EXPECT_THAT(help_for("tokens"), HasSubstr("  tokens add NAME"));
  EXPECT_THAT(help_for("keys"), HasSubstr("  keys rotate"));
  EXPECT_THAT(help_for("consumers"), HasSubstr("  consumers seek NAME TIME"));
}

}  // namespace
}  // namespace serene
