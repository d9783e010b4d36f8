#include <fstream>
#include <iostream>

#include "tests/audit/audit.hpp"

// Exit status: 0 if every promise was kept, 1 if not, 2 if the log cannot be read.
int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: audit LOG\nThe format of LOG is described in tests/audit/log.hpp.\n";
    return 2;
  }
  try {
    std::ifstream file{argv[1]};
    if (!file) throw std::runtime_error{"cannot be opened"};
    auto log = audit::read_log(file);
    if (log.requests.empty()) throw std::runtime_error{"holds no request"};
    const auto verdict = audit::judge(std::move(log));
    for (const auto& violation : verdict.violations) std::cout << describe(violation) << '\n';
    for (const auto& [name, count] : verdict.counts) std::cerr << name << ": " << count << '\n';
    return verdict.violations.empty() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << argv[1] << ": " << error.what() << '\n';
    return 2;
  }
}
