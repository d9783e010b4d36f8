#include <iostream>

#include "base/files.hpp"
#include "packaging/reference.hpp"

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "Usage: write_reference MANUAL COMPLETION\n";
    return 2;
  }
  serene::write_file(words[1], serene::manual_page());
  serene::write_file(words[2], serene::bash_completion());
}
