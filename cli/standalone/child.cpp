#include "cli/standalone/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "util/error.hpp"

namespace serene {
namespace {

[[noreturn]] void become(char* const* command, int output, pid_t parent) {
  // In a group of its own it misses Ctrl-C, and the parent can stop its children in order.
  setpgid(0, 0);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execvp(command[0], command);
  std::perror(command[0]);
  _exit(1);
}

}  // namespace

Child::Child(std::string name, std::vector<std::string> command, std::filesystem::path log)
    : name_{std::move(name)}, log_{std::move(log)} {
  std::vector<char*> pointers(command.size() + 1);
  std::ranges::transform(command, pointers.begin(), [](auto& word) { return word.data(); });
  std::filesystem::create_directories(log_.parent_path());
  const int output = open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  const pid_t parent = getpid();
  pid_ = output < 0 ? -1 : fork();
  if (pid_ == 0) become(pointers.data(), output, parent);
  const int cause = errno;
  if (output >= 0) close(output);
  if (pid_ < 0) {
    throw Failure{ErrorCode::unavailable, fmt::format("cannot start {} with its log in {}: {}",
                                                      name_, log_.string(), std::strerror(cause))};
  }
}

Child::~Child() {
  if (running()) kill(pid_, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (running()) {
    if (std::chrono::steady_clock::now() > deadline) kill(pid_, SIGKILL);
    std::this_thread::sleep_for(20ms);
  }
}

bool Child::running() {
  ended_ = ended_ || waitpid(pid_, nullptr, WNOHANG) != 0;
  return !ended_;
}

std::string Child::last_words() const {
  std::ifstream log{log_};
  std::string last;
  for (std::string line; std::getline(log, line);) last = line;
  return last;
}

}  // namespace serene
