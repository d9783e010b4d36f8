#pragma once

#include "sandbox/parser.hpp"
#include "tests/support/virtual_time.hpp"

namespace serene {

// The real parsing functions, with the delays and failures of a process.
class TestParser : public Parser {
 public:
  explicit TestParser(VirtualTime& time) : time_{time} {}

  void parse(ParseJob job, std::string body, PartReceiver receive) override {
    if (body.find(poison) != std::string::npos) return receive(crash());
    direct_.parse(std::move(job), std::move(body), watched(std::move(receive), 1));
  }

  std::optional<std::string> blocked_reason() const override { return outage; }

  static constexpr std::string_view poison = "this ends any parser";
  Duration delay{};  // before each part
  std::optional<std::string> outage;
  int fatal_part = 0;  // from 1

 private:
  static Result<ParsedPart> crash() { return fail(ErrorCode::unreadable, "its parser failed"); }

  PartReceiver watched(PartReceiver receive, int number) {
    return [this, receive = std::move(receive), number](Result<ParsedPart> part) {
      if (number == fatal_part) return receive(crash());
      if (part->ask_for_next) {
        part->ask_for_next = [=, this, ask = part->ask_for_next](PartReceiver next) {
          ask(watched(std::move(next), number + 1));
        };
      }
      if (delay == 0ms) return receive(std::move(part));
      time_.at(time_.now() + delay, [receive, part = std::move(part)] { receive(part); });
    };
  }

  VirtualTime& time_;
  DirectParser direct_;
};

}  // namespace serene
