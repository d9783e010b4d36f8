#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace serene {

// One end of the socket between a node and a parser, which carries messages of any size.
class Channel {
 public:
  // `keep_waiting` is asked whenever the socket's own timeout passes or a signal interrupts it.
  Channel(int socket, std::function<bool()> keep_waiting)
      : socket_{socket}, keep_waiting_{std::move(keep_waiting)} {}

  // These fail if the other end has gone, or the wait was given up.
  bool send(std::string_view message) const;
  std::optional<std::string> receive(std::size_t most_bytes) const;

 private:
  bool send_all(std::string_view bytes) const;
  bool receive_all(char* bytes, std::size_t size) const;
  bool should_retry() const;

  int socket_;
  std::function<bool()> keep_waiting_;
};

}  // namespace serene
