#include "net/fetch/curl_transport.hpp"

#include <openssl/err.h>
#include <openssl/x509_vfy.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "net/fetch/tls_reuse.hpp"
#include "net/fetch/transfer_loop.hpp"

namespace serene {
namespace {

constexpr unsigned most_loops = 16;

Error shutting_down() {
  return {ErrorCode::unavailable, "this node is shutting down"};
}

// One loop and the thread that turns it.
class LoopThread {
 public:
  LoopThread(const FetchSettings& settings, SharedByLoops& shared)
      : loop_{settings, shared}, thread_{[this] { run(); }} {}

  ~LoopThread() {
    {
      const std::lock_guard lock{mutex_};
      stopping_ = true;
    }
    loop_.wake();
    thread_.join();
  }

  void add(Order order) {
    std::unique_lock lock{mutex_};
    if (stopping_) {
      lock.unlock();
      order.done(fail(shutting_down()));
      return;
    }
    inbox_.push_back(std::move(order));
    const bool first = inbox_.size() == 1;
    lock.unlock();
    if (first) loop_.wake();
  }

  std::optional<std::string> blocked_reason() const { return loop_.outage(); }

 private:
  void run() {
    pthread_setname_np(pthread_self(), "transport");
    // c-ares writes to TCP sockets in a way that can raise it.
    sigset_t broken_pipe{};
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    TlsReuse reuse;
    while (collect_inbox()) loop_.turn();
    loop_.fail_all(shutting_down());
  }

  // False once it is time to stop.
  bool collect_inbox() {
    std::unique_lock lock{mutex_};
    auto arrived = std::exchange(inbox_, {});
    const bool stopping = stopping_;
    lock.unlock();
    for (auto& order : arrived) loop_.add(std::move(order));
    return !stopping;
  }

  TransferLoop loop_;
  std::mutex mutex_;
  std::vector<Order> inbox_;
  bool stopping_ = false;
  std::thread thread_;
};

// Handshakes are most of a node's work, so HTTPS is spread over a loop for each core. A host always
// goes to the same one, which has its connections and sessions. Plain HTTP is too cheap to be worth
// waking a second thread.
class CurlTransport final : public Transport {
 public:
  explicit CurlTransport(const FetchSettings& settings)
      : shared_{.loops = std::clamp(std::thread::hardware_concurrency(), 2U, most_loops),
                .trust = {settings.ca_file},
                .budget = ByteBudget{std::max<std::uint64_t>(settings.memory_budget, 1)}} {
    while (loops_.size() < shared_.loops) loops_.emplace_back(settings, shared_);
  }

  void resolve(HttpRequest request, Resolved done) override {
    add({std::move(request), [done](const auto& failed) { done(fail(failed.error())); }, done});
  }

  void send(HttpRequest request, Done done) override { add({std::move(request), std::move(done)}); }

  std::optional<std::string> blocked_reason() const override {
    for (const auto& loop : loops_) {
      if (auto reason = loop.blocked_reason()) return reason;
    }
    return std::nullopt;
  }

 private:
  void add(Order order) {
    const auto& url = order.request.url;
    const auto index = url.secure() ? std::hash<std::string>{}(url.host()) % loops_.size() : 0;
    loops_[index].add(std::move(order));
  }

  SharedByLoops shared_;
  std::deque<LoopThread> loops_;
};

// Each transfer takes a descriptor, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void check_ca_file(const std::filesystem::path& file) {
  const Owned<X509_STORE, X509_STORE_free> store{X509_STORE_new()};
  if (X509_STORE_load_file(store.get(), file.c_str()) == 1) return;
  ERR_clear_error();
  throw Failure{ErrorCode::bad_config,
                "cannot read PEM certificates from ca_file " + file.string()};
}

}  // namespace

std::unique_ptr<Transport> make_curl_transport(const FetchSettings& settings) {
  initialise_curl();
  raise_descriptor_limit();
  if (!settings.ca_file.empty()) check_ca_file(settings.ca_file);
  return std::make_unique<CurlTransport>(settings);
}

}  // namespace serene
