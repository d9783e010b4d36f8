#pragma once

#include <optional>
#include <string>

#include "messages/commands/table.hpp"
#include "model/settings.hpp"
#include "net/server/http_server.hpp"
#include "web/api/access.hpp"
#include "web/api/long_poll.hpp"
#include "web/api/mirror.hpp"
#include "web/api/page_budget.hpp"

namespace serene {

// Everything on the `api` listener: the HTTP API, the mirror, the metrics and the status page.
class Api {
 public:
  // Throws Failure if it cannot listen.
  Api(const Endpoint& endpoint, const std::string& token, Execute execute,
      std::function<bool()> is_ready);
  Api(const Api&) = delete;
  Api& operator=(const Api&) = delete;
  ~Api();

 private:
  HttpResponse answer(const ServerRequest& request);
  bool is_authorised(const Headers& headers, Schemes schemes = Schemes::bearer) const;
  std::optional<HttpResponse> open_resource(const ServerRequest& request) const;
  HttpResponse route(const ServerRequest& request, const view::Token& token);
  HttpResponse perform_as(const view::Token& token, const CommandSpec& operation,
                          const ServerRequest& request);
  HttpResponse perform(const Execute& execute, const CommandSpec& operation, Arguments arguments,
                       const ServerRequest& request);
  HttpResponse give_page(const Execute& execute, const CommandSpec& operation,
                         const Arguments& arguments, const ServerRequest& request);

  Access access_;
  Execute execute_;
  std::function<bool()> is_ready_;  // asks no actor, so that no command can delay it
  PageBudget page_budget_;
  LongPoll long_poll_{execute_};
  Mirror mirror_{access_, execute_};
  HttpServer server_;  // last, because its threads use the rest
};

}  // namespace serene
