#pragma once

#include "actors/runtime/actor.hpp"
#include "util/text.hpp"

namespace serene {

// Has the node's parser read a response, whose body it takes. Dropping it abandons the document.
template <class T>
class Parsing {
 public:
  Parsing(Actor& self, ParseJob job, HttpResponse& response)
      : self_{self}, status_{response.status}, budget_share_{response.budget_share} {
    job.content_type = response.header("Content-Type");
    for (const auto& header : response.headers) {
      if (equals_ignoring_case(header.name, "Link")) job.links.push_back(header);
    }
    job.embed_hosts = self.node().settings().embed_hosts;
    job.with_raw = self.node().settings().raw_content;
    ask_ = [&parser = self.node().environment.parser, job = std::move(job),
            body = std::move(response.body)](PartReceiver receive) mutable {
      parser.parse(std::move(job), std::move(body), std::move(receive));
    };
  }

  // Most documents have one part, and a large feed has several.
  Task<Result<T>> next_part() {
    if (!ask_) co_return damaged();
    auto part = co_await self_.wait_for<Result<ParsedPart>>([&](const auto& done) {
      // The body counts against the node's budget for as long as a parser has it.
      std::exchange(ask_, {})([done, share = budget_share_](auto got) { done(std::move(got)); });
    });
    if (part) ask_ = std::move(part->ask_for_next);
    auto value = part ? decoded(std::move(part->bytes)) : fail(part.error());
    if (!value && !is_our_fault(value.error().code)) value.error().http_status = status_;
    co_return value;
  }

 private:
  static Result<T> damaged() {
    return fail(ErrorCode::unreadable, "its parser's answer is damaged");
  }

  // A parser may have been subverted, so what it sends is checked as any other message is.
  static Result<T> decoded(std::string&& bytes) {
    auto value = attempt([&] { return decode<Result<T>>(std::exchange(bytes, {})); });
    return value ? std::move(*value) : damaged();
  }

  Actor& self_;
  int status_;
  std::shared_ptr<void> budget_share_;
  std::function<void(PartReceiver)> ask_;
};

}  // namespace serene
