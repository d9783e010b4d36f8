#include "tests/support/waits.hpp"

#include <filesystem>
#include <fstream>

#include "actors/runtime/actor.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

std::vector<std::source_location> begun_in_this_turn;

}  // namespace

WaitWatcher::WaitWatcher(const std::function<bool(Actor&, const Wait&)>& choose) {
  on_wait = [](std::source_location where) { begun_in_this_turn.push_back(where); };
  Actor::after_turn = [choose](Actor& actor, Kind kind) {
    for (const auto& where : std::exchange(begun_in_this_turn, {})) {
      const std::string file = where.file_name();
      if (!actor.node().halted() &&
          choose(actor, {kind, {file.substr(file.rfind("actors/")), where.line()}}))
        throw std::runtime_error{"it is ended at a wait"};
    }
  };
}

WaitWatcher::~WaitWatcher() {
  on_wait = nullptr;
  Actor::after_turn = nullptr;
  begun_in_this_turn.clear();
}

std::vector<std::string> waits_left_out(const std::set<Wait>& ended_at) {
  std::set<SourceLine> reached;
  for (const auto& wait : ended_at) reached.insert(wait.line);
  std::vector<std::string> left_out;
  const std::filesystem::path root{SERENE_SOURCE_DIR};
  for (const auto& file : std::filesystem::recursive_directory_iterator{root / "actors"}) {
    SourceLine line{file.path().lexically_relative(root), 1};
    std::ifstream source{file.path()};
    for (std::string text; file.is_regular_file() && std::getline(source, text); ++line.second) {
      if (text.find("co_await ") != std::string::npos && !reached.contains(line))
        left_out.push_back(line.first + ": " + std::string{trimmed(text)});
    }
  }
  return left_out;
}

}  // namespace serene
