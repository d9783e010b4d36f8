#include "sandbox/worker.hpp"

#include <fmt/core.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <limits>
#include <new>

#include "sandbox/channel.hpp"
#include "sandbox/documents.hpp"
#include "util/codec.hpp"
#include "util/handles.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr auto any_size = std::numeric_limits<std::size_t>::max();

constexpr std::array allowed_calls{
#ifdef SERENE_SANITISED
    // UBSan checks a pointer by writing through it to a pipe.
    "pipe",           "pipe2",         "write",
    "close",
#endif
    "recvfrom",       "sendto",        "brk",
    "mmap",           "mremap",        "mprotect",
    "munmap",         "madvise",       "futex",
    "sched_yield",    "clock_gettime", "getrandom",
    "rt_sigprocmask", "rt_sigreturn",  "restart_syscall",
    "exit_group"};

// From here on the process can compute, and use the descriptors that it has. It can open no file
// or socket, start no program, and signal no other process. Gives why that failed, or "".
std::string forbid_system_calls() {
  const Owned<void, seccomp_release> filter{seccomp_init(SCMP_ACT_ERRNO(EPERM))};
  if (!filter) return "libseccomp cannot start";
  for (const char* name : allowed_calls) {
    seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0,
                           nullptr);
  }
  const int status = seccomp_load(filter.get());
  return status == 0 ? "" : system_message(-status);
}

std::string confine() {
  // A signal for the node's whole group must not cost a feed its poll. The node ends its parsers.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "serene-parser");
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // If the machine runs out of memory, the kernel should end a parser and not the node.
  std::ofstream{"/proc/self/oom_score_adj"} << 1000;
  return forbid_system_calls();
}

bool serve_job(const Channel& node) {
  const auto job = node.receive(any_size);
  auto body = node.receive(any_size);
  if (!job || !body) return false;
  for (Document document{decode<ParseJob>(*job), std::move(*body)}; document.has_more();) {
    auto part = document.next_part();
    part += static_cast<char>(document.has_more());
    if (!node.send(part)) return false;
  }
  return true;
}

[[noreturn]] void answer_confined(int socket, const std::function<std::string()>& parse,
                                  bool sandbox_required) noexcept {
  dup2(socket, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  const auto answer = attempt([&] {
    if (const auto reason = confine(); sandbox_required && !reason.empty())
      throw sandbox_refusal(reason, "pass --sandbox-optional");
    return parse();
  });
  _exit(Channel{STDIN_FILENO, [] { return true; }}.send(encode(answer)) ? 0 : 1);
}

}  // namespace

Failure sandbox_refusal(std::string_view reason, std::string_view waiver) {
  return {ErrorCode::bad_config,
          fmt::format("this machine refuses the seccomp filter that confines the parsers ({}); let "
                      "the program call seccomp or, to read publishers' bytes unconfined, {}",
                      reason, waiver)};
}

std::string parse_confined(const std::function<std::string()>& parse, bool sandbox_required) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw Failure{ErrorCode::unavailable, system_message()};
  const Descriptor ours{ends[0]};
  const pid_t pid = fork();
  if (pid == 0) answer_confined(ends[1], parse, sandbox_required);
  const auto fork_error = system_message();
  close(ends[1]);
  if (pid < 0) throw Failure{ErrorCode::unavailable, fork_error};
  const auto answer = Channel{ours.get(), [] { return true; }}.receive(any_size);
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  if (!answer) throw Failure{ErrorCode::unreadable, "its parser failed"};
  return value_or_throw(decode<Result<std::string>>(*answer));
}

void serve_as_parser() {
  const Channel node{STDIN_FILENO, [] { return true; }};
  std::set_new_handler([] { _exit(out_of_memory_status); });
  for (bool open = node.send(confine()); open;) open = serve_job(node);
  _exit(0);
}

}  // namespace serene
