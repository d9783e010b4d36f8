#pragma once

#include "sandbox/parser.hpp"
#include "tests/simulation/world.hpp"

namespace serene::simulation {

// The real readers, which take a moment, as they do in a process of their own.
class FallibleParser final : public DirectParser {
 public:
  explicit FallibleParser(Process& process) : process_{process} {}

  void parse(ParseJob job, std::string body, PartReceiver receive) override {
    process_.after(
        process_.world().dice.between(0ms, 30ms),
        [this, job = std::move(job), body = std::move(body), receive = std::move(receive)] {
          if (auto reason = blocked_reason())
            return receive(fail(ErrorCode::unavailable, std::move(*reason)));
          DirectParser::parse(job, body, receive);
        });
  }

  std::optional<std::string> blocked_reason() const override {
    if (!process_.outages().parser) return std::nullopt;
    return "no parser can be started";
  }

 private:
  Process& process_;
};

}  // namespace serene::simulation
