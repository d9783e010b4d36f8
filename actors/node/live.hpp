#pragma once

#include <future>
#include <random>

#include "actors/node/node_actors.hpp"
#include "actors/node/system_clock.hpp"

// What a node needs to run in the real world instead of in a test's.
namespace serene {

inline std::uint64_t random_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>{1, std::uint64_t{1} << 62}(random);
}

// Asks one of the node's actors from a thread that may block.
template <Message T>
Result<typename T::Answer> await(const NodeActors& actors, T request, Duration timeout = one_day) {
  using Answer = Result<typename T::Answer>;
  auto promise = std::make_shared<std::promise<Answer>>();
  auto future = promise->get_future();
  actors.ask(std::move(request), [promise = std::move(promise)](Answer answer) {
    promise->set_value(std::move(answer));
  });
  try {
    if (future.wait_for(timeout) == std::future_status::ready) return future.get();
  } catch (const std::future_error&) {
    return fail(ErrorCode::unavailable, "the node is stopping");
  }
  return fail(ErrorCode::unavailable, "the node did not answer in time");
}

// Returns when the last of the node's actors has ended.
inline void halt_and_wait(NodeActors& actors) {
  // An actor that was in mid-turn may have started another.
  for (actors.halt(); !actors.node().actor_stats.empty(); actors.halt())
    std::this_thread::sleep_for(5ms);
}

inline ErrorCode code_for_status(int status) {
  if (status == 401) return ErrorCode::feed_unauthorized;
  if (status == 403) return ErrorCode::feed_forbidden;
  if (status == 404) return ErrorCode::feed_not_found;
  return status == 410 ? ErrorCode::feed_gone : ErrorCode::http_error;
}

// Clients know every fault of a node as unavailable, and a publisher's lasting refusals by name.
inline Result<std::string> for_client(Result<std::string> reply) {
  if (!reply && reply.error().code == ErrorCode::http_error)
    reply.error().code = code_for_status(reply.error().http_status);
  if (!reply && (is_our_fault(reply.error().code) || reply.error().code == ErrorCode::no_node))
    reply.error().code = ErrorCode::unavailable;
  return reply;
}

}  // namespace serene
