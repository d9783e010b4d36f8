#include "sandbox/channel.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace serene {

bool Channel::send(std::string_view message) const {
  const std::uint64_t size = message.size();
  const std::string_view header{reinterpret_cast<const char*>(&size), sizeof size};
  // A short message goes in one piece, which wakes the other end only once.
  constexpr std::size_t short_message = 200'000;
  if (size < short_message) return send_all(std::string{header}.append(message));
  return send_all(header) && send_all(message);
}

std::optional<std::string> Channel::receive(std::size_t most_bytes) const {
  std::uint64_t size = 0;
  if (!receive_all(reinterpret_cast<char*>(&size), sizeof size) || size > most_bytes) return {};
  std::string message(size, '\0');
  if (!receive_all(message.data(), size)) return {};
  return message;
}

bool Channel::send_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && !should_retry()) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

bool Channel::receive_all(char* bytes, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const auto received = recv(socket_, bytes + done, size - done, 0);
    if (received == 0 || (received < 0 && !should_retry())) return false;
    if (received > 0) done += received;
  }
  return true;
}

bool Channel::should_retry() const {
  return (errno == EAGAIN || errno == EINTR) && keep_waiting_();
}

}  // namespace serene
