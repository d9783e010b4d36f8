#include "cli/shell/shell.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "cli/client/client.hpp"
#include "cli/help.hpp"
#include "cli/shell/line_editor.hpp"
#include "cli/shell/words.hpp"
#include "cli/signals.hpp"
#include "messages/commands/stats.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

bool is_exit(std::string_view line) {
  return trimmed(line) == "exit" || trimmed(line) == "quit";
}

int run_line(const std::string& line, const Execute& execute, Console console) {
  return console.reporting_failure([&] {
    const auto words = split_words(line);
    if (words.empty()) return 0;
    const auto call = parse_words(words, Place::shell);
    console.json |= call.has("json");
    if (call.has("help")) {
      console.write(help_text(call.spec, Place::shell));
      return 0;
    }
    if (call.value("file") == "-") {
      throw Failure{ErrorCode::usage, "in the shell, standard input holds commands; name a file"};
    }
    return run_control(call, execute, console);
  });
}

int run_prompt(const Execute& execute, const std::function<std::string()>& node,
               const Console& console) {
  run(execute, GetStats{.only_this_node = true});  // connects
  console.note(fmt::format(R"(Connected to node {}. "help" lists the commands.)", node()));
  catch_stop_signals();
  LineEditor editor;
  while (!stop_requested()) {
    const auto line = editor.read(node().empty() ? "serenebot> " : "serenebot " + node() + "> ");
    if (!line || is_exit(*line)) break;
    run_line(*line, execute, console);
    if (stop_requested() && !line->empty()) console.note("");  // to leave the line of the ^C
    forget_interrupt();
  }
  return 0;
}

}  // namespace

int run_shell(const Execute& execute, const std::function<std::string()>& node,
              const Console& console) {
  if (isatty(STDIN_FILENO) != 0) return run_prompt(execute, node, console);
  return run_script(std::cin, execute, console);
}

int run_script(std::istream& script, const Execute& execute, const Console& console) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string line;
  for (int number = 1; !stop_requested() && std::getline(script, line); ++number) {
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (is_exit(line)) break;
    if (const int status = run_line(line, execute, console); status != 0) {
      console.note(fmt::format("serenebot: the script stopped at line {}", number));
      return status;
    }
  }
  return 0;
}

}  // namespace serene
