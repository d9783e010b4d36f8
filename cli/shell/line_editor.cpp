#include "cli/shell/line_editor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>

#include "cli/shell/words.hpp"
#include "cli/signals.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr int history_lines = 1000;

// Empty if there is no place for it.
std::filesystem::path history_location() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state == nullptr && home == nullptr) return {};
  const auto folder = state != nullptr ? state : std::filesystem::path{home} / ".local/state";
  std::error_code error;
  std::filesystem::create_directories(folder / "serenebot", error);
  return error ? "" : folder / "serenebot/history";
}

EditLine* new_editor() {
  std::setlocale(LC_CTYPE, "");  // libedit reads the keyboard in the locale's encoding
  return el_init("serenebot", stdin, stdout, stderr);
}

}  // namespace

LineEditor::LineEditor()
    : history_file_{history_location()},
      history_{history_init(), history_end},
      editor_{new_editor(), el_end} {
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, history_lines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());

  auto* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, on_prompt);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_ADDFN, "complete", "Complete the word", on_tab);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

std::optional<std::string> LineEditor::read(std::string prompt) {
  prompt_ = std::move(prompt);
  int length = 0;
  const char* typed = el_gets(editor_.get(), &length);
  if (typed == nullptr) {
    fmt::print("\n");
    return stop_requested() ? std::optional<std::string>{""} : std::nullopt;
  }
  std::string line{trimmed(typed)};
  const bool has_secret =
      line.find(" --priv") != std::string::npos || line.find(" --sec") != std::string::npos;
  if (!line.empty() && !has_secret) {
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, line.c_str());
    history(history_.get(), &event, H_SAVE, history_file_.c_str());
  }
  return line;
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

char* LineEditor::on_prompt(EditLine* editor) {
  return owner_of(editor).prompt_.data();
}

unsigned char LineEditor::on_tab(EditLine* editor, int key) {
  const auto* line = el_line(editor);
  const auto [typed, words, file] =
      complete({line->buffer, line->cursor}, owner_of(editor).recent_lines());
  if (file) return _el_fn_complete(editor, key);
  if (words.empty()) return CC_REFRESH_BEEP;

  // They are sorted, so what the first and the last share, all share.
  std::string shared{words.front().begin(), std::ranges::mismatch(words.front(), words.back()).in1};
  if (words.size() == 1) shared += ' ';
  if (shared.size() > typed.size()) {
    el_insertstr(editor, shared.substr(typed.size()).c_str());
    return CC_REFRESH;
  }
  fmt::print("\n{}\n", fmt::join(words, "  "));
  return CC_REDISPLAY;
}

std::vector<std::string> LineEditor::recent_lines() const {
  std::vector<std::string> lines;
  HistEvent event{};
  for (int step = H_FIRST; history(history_.get(), &event, step) == 0; step = H_NEXT) {
    lines.emplace_back(event.str);
  }
  return lines;
}

}  // namespace serene
