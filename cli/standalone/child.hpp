#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace serene {

// Another program, which does not outlive this object or the thread that started it.
class Child {
 public:
  // Its output is appended to `log`. Throws Failure if there is no process for it.
  Child(std::string name, std::vector<std::string> command, std::filesystem::path log);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Asks it to stop, and kills it if that takes too long.
  ~Child();

  bool running();
  pid_t pid() const { return pid_; }
  const std::string& name() const { return name_; }
  const std::filesystem::path& log() const { return log_; }

  // The last line of its log, which is where a program says why it ended.
  std::string last_words() const;

 private:
  std::string name_;
  std::filesystem::path log_;
  pid_t pid_ = 0;
  bool ended_ = false;
};

}  // namespace serene
