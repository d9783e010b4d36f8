#pragma once

#include <mutex>

#include "messages/commands/mirror.hpp"
#include "net/server/http_server.hpp"
#include "web/api/access.hpp"
#include "web/api/page_budget.hpp"

namespace serene {

// Serves feeds' documents to readers that put a prefix before each feed's URL.
class Mirror {
 public:
  static constexpr std::string_view prefix = "/mirror/";

  Mirror(const Access& access, const Execute& execute) : access_{access}, execute_{execute} {}

  HttpResponse answer(const ServerRequest& request);

 private:
  MirroredFeed read(const Url& url, bool whole = false) const;
  MirroredFeed wait_for_document(const Url& url, const view::Token& token,
                                 const ServerRequest& request);
  HttpResponse give_document(const Url& url, std::size_t size, const ServerRequest& request);

  const Access& access_;
  const Execute& execute_;
  PageBudget budget_;  // its own, so that slow readers keep no event from the application
  std::mutex adding_;  // so that requests which come together cannot pass a token's limit
};

}  // namespace serene
