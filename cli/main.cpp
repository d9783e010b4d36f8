#include "cli/program.hpp"
#include "sandbox/worker.hpp"

// jemalloc reads this. Blocks of a megabyte or more go back to the system when they are freed, or
// each arena would keep its own, and readers would take several times their budget.
extern "C" {
const char* malloc_conf = "oversize_threshold:1048576";
}

int main(int count, char** words) {
  if (count == 2 && words[1] == serene::parser_argument) serene::serve_as_parser();
  return serene::run_program({words + 1, words + count});
}
