#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "sandbox/documents.hpp"

namespace serene {

struct ParsedPart;
using PartReceiver = std::function<void(Result<ParsedPart>)>;

struct ParsedPart {
  std::string bytes;  // as Document::next_part gives them
  // Asks for the next part, and is null after the last. Dropping it abandons the document.
  std::function<void(PartReceiver)> ask_for_next;
};

// Reads publishers' bytes for a node. Every call returns at once and calls back on any thread.
class Parser {
 public:
  virtual ~Parser() = default;

  // Fails with `unreadable` if the document ended its parser, and with `unavailable` at shutdown.
  virtual void parse(ParseJob job, std::string body, PartReceiver receive) = 0;
  // Calls back once few documents wait, so that new polls start no faster than they are parsed.
  virtual void when_caught_up(std::function<void()> then) { std::exchange(then, {})(); }
  // Why nothing can be parsed just now, if that is so.
  virtual std::optional<std::string> blocked_reason() const { return std::nullopt; }
};

// Parses in the caller's own thread, with no protection: for tests in virtual time.
class DirectParser : public Parser {
 public:
  void parse(ParseJob job, std::string body, PartReceiver receive) override {
    give_part(std::make_shared<Document>(job, std::move(body)), receive);
  }

 private:
  static void give_part(const std::shared_ptr<Document>& document, const PartReceiver& receive) {
    ParsedPart part{document->next_part()};
    if (document->has_more()) part.ask_for_next = std::bind_front(give_part, document);
    receive(std::move(part));
  }
};

}  // namespace serene
