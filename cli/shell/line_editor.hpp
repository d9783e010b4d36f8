#pragma once

#include <histedit.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace serene {

// The shell's prompt, with editing, completion and a history that lasts between runs.
class LineEditor {
 public:
  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // Nothing at the end of input. Ctrl-C gives an empty line.
  std::optional<std::string> read(std::string prompt);

 private:
  static LineEditor& owner_of(EditLine* editor);
  static char* on_prompt(EditLine* editor);
  static unsigned char on_tab(EditLine* editor, int key);
  std::vector<std::string> recent_lines() const;

  std::filesystem::path history_file_;
  std::unique_ptr<History, decltype(&history_end)> history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
  std::string prompt_;
};

}  // namespace serene
