#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "messages/command.hpp"

namespace serene {

// The memory for large answers, such as pages of events, from when they are read until they have
// been sent. Readers beyond it take turns, in the order in which they came.
class PageBudget {
 public:
  static constexpr std::size_t most_bytes = 96'000'000;
  // A page is in several forms at once on its way from the store to JSON.
  static constexpr std::size_t bytes_to_build = 4 * page_bytes_of_content;

  class Share {
   public:
    Share(PageBudget& budget, std::size_t bytes) : budget_{budget}, bytes_{bytes} {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { resize(0); }

    // Never waits, since the memory is in use already.
    void resize(std::size_t bytes);

   private:
    PageBudget& budget_;
    std::size_t bytes_;
  };

  // Waits for room to build a page. Throws Failure if that takes too long or the client leaves.
  std::shared_ptr<Share> take(const std::function<bool()>& client_has_left,
                              std::size_t bytes = bytes_to_build);

 private:
  std::mutex mutex_;  // guards the rest
  std::size_t used_ = 0;
  std::list<std::condition_variable> line_;  // one for each reader that waits
};

}  // namespace serene
