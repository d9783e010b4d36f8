#include "cli/program.hpp"
#include "parsers/worker.hpp"

int main(int count, char** words) {
  if (count == 2 && words[1] == serene::parser_argument) serene::serve_as_parser();
  return serene::run_program({words + 1, words + count});
}
