#pragma once

#include <string>
#include <vector>

#include "cli/output/console.hpp"
#include "messages/commands/declaration.hpp"

// What the commands that ask for page after page have in common.
namespace serene {

// Notes the warnings of a series of replies, each once for as long as it lasts.
class WarningPrinter {
 public:
  explicit WarningPrinter(const Console& console) : console_{console} {}

  void print(const std::vector<std::string>& warnings);

 private:
  const Console& console_;
  std::vector<std::string> previous_;
};

// The `limit` of the command line counts for all pages together.
class RowLimit {
 public:
  explicit RowLimit(const Arguments& arguments);

  // The `limit` of the next request. Zero leaves the size of a full page to the node.
  std::size_t for_next_page() const;
  void count(std::size_t rows) { left_ -= std::min(left_, rows); }
  bool reached() const { return left_ == 0; }

 private:
  std::size_t left_;
};

}  // namespace serene
