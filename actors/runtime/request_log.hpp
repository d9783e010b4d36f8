#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>

#include "util/error.hpp"
#include "util/handles.hpp"
#include "util/log_throttle.hpp"

namespace serene {

// The file of `[log] requests`, with one JSON object a line. Any thread may use it.
class RequestLog {
 public:
  struct Line {
    Time at;
    std::string_view node;
    std::string_view purpose;
    std::string url;
    int status = 0;  // zero if no answer came
    std::optional<ErrorCode> error;
    Duration took{};
    std::size_t bytes = 0;
  };

  // An empty path turns it off. If the file cannot be opened, the one before stays in use.
  Result<Nothing> open(const std::filesystem::path& file);
  bool is_on() const { return on_; }
  void write(const Line& line);

 private:
  std::atomic<bool> on_ = false;
  std::mutex mutex_;
  std::optional<Descriptor> file_;  // guarded by mutex_
  LogThrottle failures_;            // guarded by mutex_
};

}  // namespace serene
