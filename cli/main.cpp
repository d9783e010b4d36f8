#include "cli/program.hpp"

int main(int count, char** words) {
  return serene::run_program({words + 1, words + count});
}
