#include "sandbox/process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>

#include "sandbox/worker.hpp"
#include "util/codec.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// The limits of one document. A usual one needs a third of the memory, and a fiftieth of the time.
#ifdef SERENE_SANITISED
constexpr std::size_t basic_memory = 1'000'000'000;  // with ASan, an idle parser has 225 MB
#else
constexpr std::size_t basic_memory = 200'000'000;
#endif
constexpr std::size_t memory_per_byte = 6;
constexpr Duration basic_time = 20s;
constexpr Duration time_per_megabyte = 3s;
// The limits are looked at whenever a parser has been silent this long.
constexpr Duration review_period = 50ms;
constexpr std::size_t largest_part = 100'000'000;

std::size_t resident_bytes(pid_t pid) {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream{fmt::format("/proc/{}/statm", pid)} >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

// The program starts afresh, so it has none of the node's memory, descriptors or environment.
// Gives its id, or throws Failure.
pid_t spawn_parser(int socket) {
  std::string name = "serenebot";
  std::string argument{parser_argument};
  const std::array<char*, 3> words{name.data(), argument.data()};
  std::vector<char*> environment;
  for (char** each = environ; *each != nullptr; ++each) {
    if (std::string_view{*each}.starts_with("LD_LIBRARY_PATH=")) environment.push_back(*each);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDOUT_FILENO);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, "/proc/self/exe", &files, nullptr, words.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Failure{ErrorCode::unavailable, system_message(error)};
  return pid;
}

}  // namespace

ParserProcess::ParserProcess(std::stop_token stop, bool sandbox_required)
    : stop_{std::move(stop)}, memory_limit_{basic_memory}, time_limit_{basic_time} {
  start();
  const auto unconfined = channel_->receive(largest_part);
  if (!unconfined) throw Failure{ErrorCode::unavailable, cause_of_failure().message};
  if (unconfined->empty()) return;
  if (sandbox_required) {
    end();
    throw sandbox_refusal(*unconfined, R"(set sandbox = "optional" under [fetch])");
  }
  static std::atomic<bool> warned;
  if (!warned.exchange(true))
    spdlog::warn("parsers_not_confined reason={}", in_quotes(*unconfined));
}

ParserProcess::~ParserProcess() {
  end();
}

void ParserProcess::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure{ErrorCode::unavailable, system_message()};
  }
  socket_.emplace(ends[0]);
  const Descriptor theirs{ends[1]};
  const timeval period{.tv_usec = std::chrono::microseconds{review_period}.count()};
  for (const int timeout : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(ends[0], SOL_SOCKET, timeout, &period, sizeof period);
  channel_.emplace(ends[0], [this] { return within_limits(); });
  pid_ = spawn_parser(theirs.get());
}

bool ParserProcess::is_alive() const {
  pollfd hang_up{.fd = socket_->get(), .events = POLLIN};
  return poll(&hang_up, 1, 0) <= 0;
}

Result<ParserProcess::Part> ParserProcess::first_part(const ParseJob& job, std::string body) {
  const auto size = body.size() + job.seen.size();
  memory_limit_ = basic_memory + memory_per_byte * size;
  time_limit_ = basic_time + time_per_megabyte * static_cast<int>(size / 1'000'000);
  waited_ = {};
  // The body is freed as soon as the parser has it.
  if (!channel_->send(encode(job)) || !channel_->send(std::string{std::move(body)}))
    return fail(cause_of_failure());
  return next_part();
}

Result<ParserProcess::Part> ParserProcess::next_part() {
  auto bytes = channel_->receive(largest_part);
  if (!bytes || bytes->empty()) return fail(cause_of_failure());
  const bool has_more = bytes->back() != 0;
  bytes->pop_back();
  return Part{std::move(*bytes), has_more};
}

// Time is counted in periods, so that a node that was itself frozen blames no document for it.
bool ParserProcess::within_limits() {
  waited_ += review_period;
  if (waited_ > time_limit_) excess_ = "took more than " + describe(time_limit_);
  if (resident_bytes(pid_) > memory_limit_) {
    excess_ = fmt::format("needed more than {} MB of memory", memory_limit_ / 1'000'000);
  }
  return !excess_ && !stop_.stop_requested();
}

Error ParserProcess::cause_of_failure() {
  const int status = end();
  if (stop_.stop_requested()) return {ErrorCode::unavailable, "this node is shutting down"};
  auto cause =
      WIFSIGNALED(status) ? fmt::format("was ended by signal {}", WTERMSIG(status)) : "failed";
  if (WIFEXITED(status) && WEXITSTATUS(status) == out_of_memory_status) cause = "ran out of memory";
  return {ErrorCode::unreadable, "its parser " + excess_.value_or(cause)};
}

// Gives the status of `waitpid`.
int ParserProcess::end() {
  int status = 0;
  if (pid_ == 0) return status;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

}  // namespace serene
