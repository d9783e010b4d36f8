#pragma once

#include <sys/types.h>

#include <optional>
#include <stop_token>
#include <string>

#include "sandbox/channel.hpp"
#include "sandbox/documents.hpp"
#include "util/handles.hpp"

namespace serene {

// One parser process as the node sees it, for one thread. Destroying it ends the process.
class ParserProcess {
 public:
  struct Part {
    std::string bytes;
    bool has_more = false;
  };

  // Throws Failure if no process can be started, or none with a sandbox that is required.
  ParserProcess(std::stop_token stop, bool sandbox_required);
  ParserProcess(const ParserProcess&) = delete;
  ParserProcess& operator=(const ParserProcess&) = delete;
  ~ParserProcess();

  // False if it has ended between two jobs, for which no document is to blame.
  bool is_alive() const;

  // These wait for a part. After a failure the process is of no further use.
  Result<Part> first_part(const ParseJob& job, std::string body);
  Result<Part> next_part();

 private:
  void start();
  bool within_limits();
  Error cause_of_failure();
  int end();

  std::stop_token stop_;
  std::optional<Descriptor> socket_;
  std::optional<Channel> channel_;
  pid_t pid_ = 0;
  std::size_t memory_limit_ = 0;
  Duration time_limit_{};
  Duration waited_{};                  // for this job
  std::optional<std::string> excess_;  // the limit that was passed
};

}  // namespace serene
