#include "net/fetch/poller.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>

#include "util/error.hpp"

namespace serene {
namespace {

constexpr int events_at_once = 32;
constexpr unsigned owner_shift = 32;

}  // namespace

Poller::Poller()
    : epoll_{epoll_create1(EPOLL_CLOEXEC)}, wakeup_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  if (!epoll_.valid() || !wakeup_.valid()) {
    throw Failure{ErrorCode::unavailable, "cannot watch sockets: " + system_message()};
  }
  watch(wakeup_.get(), Owner::poller, true, false);
}

void Poller::watch(int socket, Owner owner, bool read, bool write) {
  epoll_event event{};
  if (read) event.events |= EPOLLIN;
  if (write) event.events |= EPOLLOUT;
  event.data.u64 = static_cast<std::uint64_t>(owner) << owner_shift | static_cast<unsigned>(socket);
  if (event.events == 0) {
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, socket, &event);
  }
}

const std::vector<Poller::Event>& Poller::wait(std::optional<Duration> longest) {
  std::array<epoll_event, events_at_once> events{};
  const int count = epoll_wait(epoll_.get(), events.data(), events_at_once,
                               longest ? static_cast<int>(longest->count()) : -1);
  ready_.clear();
  for (int index = 0; index < count; ++index) {
    const auto& event = events[index];
    const auto owner = static_cast<Owner>(event.data.u64 >> owner_shift);
    if (owner == Owner::poller) {
      eventfd_t wakeups = 0;
      eventfd_read(wakeup_.get(), &wakeups);
      continue;
    }
    ready_.push_back({.socket = static_cast<int>(event.data.u64),
                      .owner = owner,
                      .readable = (event.events & (EPOLLIN | EPOLLERR | EPOLLHUP)) != 0,
                      .writable = (event.events & EPOLLOUT) != 0});
  }
  return ready_;
}

void Poller::wake() {
  eventfd_write(wakeup_.get(), 1);
}

}  // namespace serene
