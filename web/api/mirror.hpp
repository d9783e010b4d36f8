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

  Mirror(const Access& access, const Execute& execute, PageBudget& budget)
      : access_{access}, execute_{execute}, budget_{budget} {}

  HttpResponse answer(const ServerRequest& request);

 private:
  MirroredFeed read(const Url& url, bool whole = false) const;
  MirroredFeed wait_for_document(const Url& url, const view::Token& token,
                                 const ServerRequest& request);
  HttpResponse give_document(const Url& url, const ServerRequest& request);

  const Access& access_;
  const Execute& execute_;
  PageBudget& budget_;
  std::timed_mutex adding_;  // so that requests which come together cannot pass a token's limit
};

}  // namespace serene
