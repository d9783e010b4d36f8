#include "web/api/page_budget.hpp"

namespace serene {
namespace {

// Longer than the server keeps a client that does not take its page.
constexpr Duration longest_wait = 45s;
constexpr Duration hang_up_check = 500ms;

}  // namespace

void PageBudget::Share::resize(std::size_t bytes) {
  const std::scoped_lock lock{budget_.mutex_};
  budget_.used_ = budget_.used_ - std::exchange(bytes_, bytes) + bytes;
  if (!budget_.line_.empty()) budget_.line_.front().notify_one();
}

std::shared_ptr<PageBudget::Share> PageBudget::take(const std::function<bool()>& client_has_left,
                                                    std::size_t bytes) {
  using Steady = std::chrono::steady_clock;
  const auto deadline = Steady::now() + longest_wait;
  std::unique_lock lock{mutex_};
  const auto place = line_.emplace(line_.end());
  const auto has_room = [&] {
    return place == line_.begin() && (used_ == 0 || used_ + bytes <= most_bytes);
  };
  while (!has_room() && Steady::now() < deadline && !client_has_left())
    place->wait_for(lock, hang_up_check);
  const bool admitted = has_room();
  line_.erase(place);
  if (!line_.empty()) line_.front().notify_one();
  if (!admitted) {
    throw Failure{ErrorCode::unavailable,
                  "the node's memory for readers is full of pages that others have yet to take; "
                  "try again"};
  }
  used_ += bytes;
  return std::make_shared<Share>(*this, bytes);
}

}  // namespace serene
