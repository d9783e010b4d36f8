#include "actors/runtime/request_log.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "messages/json.hpp"
#include "util/text.hpp"

namespace serene {

Result<Nothing> RequestLog::open(const std::filesystem::path& file) {
  Descriptor opened{
      file.empty()
          ? -1
          : ::open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640)};
  if (!file.empty() && !opened.valid()) {
    return fail(ErrorCode::bad_config,
                fmt::format("cannot open the request log {}: {}", file.string(), system_message()));
  }
  const std::scoped_lock lock{mutex_};
  on_ = opened.valid();
  file_.emplace(std::move(opened));
  return Nothing{};
}

void RequestLog::write(const Line& line) {
  // A query may hold a token.
  const auto text = dump({{"at", to_rfc3339(line.at)},
                          {"node", line.node},
                          {"purpose", line.purpose},
                          {"url", line.url.substr(0, line.url.find('?'))},
                          {"status", json_of(unless_zero(line.status))},
                          {"error", json_of(line.error)},
                          {"seconds", in_seconds(line.took)},
                          {"bytes", line.bytes}}) +
                    "\n";
  const std::scoped_lock lock{mutex_};
  if (!on_ || ::write(file_->get(), text.data(), text.size()) == std::ssize(text)) return;
  const auto cause = system_message();
  if (failures_.allows()) spdlog::error("request_log_failed error={}", in_quotes(cause));
}

}  // namespace serene
