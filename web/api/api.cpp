#include "web/api/api.hpp"

#include <fmt/format.h>

#include "messages/commands/bulk.hpp"
#include "messages/commands/events.hpp"
#include "messages/commands/images.hpp"
#include "util/text.hpp"
#include "web/api/metrics.hpp"
#include "web/api/operations.hpp"
#include "web/api/private_content.hpp"
#include "web/api/responses.hpp"
#include "web/status/status_page.hpp"

namespace serene {
namespace {

constexpr auto policy_header = "Content-Security-Policy";
// Trusted Types make the browser refuse any attempt to turn a string into markup.
constexpr auto page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";
// For everything else, above all for a publisher's SVG icon: no script, no request, no origin.
constexpr auto inert_policy = "default-src 'none'; style-src 'unsafe-inline'; sandbox";

HttpResponse with_standard_headers(HttpResponse response) {
  const bool is_inert = response.header(policy_header).empty();
  auto& headers = response.headers;
  if (is_inert) headers.push_back({policy_header, inert_policy});
  if (response.status == 401 && response.header("WWW-Authenticate").empty())
    headers.push_back({"WWW-Authenticate", "Bearer realm=\"serenebot\""});
  headers.push_back({"X-Content-Type-Options", "nosniff"});
  if (response.header("Cache-Control").empty()) headers.push_back({"Cache-Control", "no-store"});
  return response;
}

HttpResponse import_list(const Execute& execute, const std::string& body) {
  ImportReport report;
  auto list = value_or_throw(parse_subscription_list(body, &report));
  const auto totals = import_feeds(execute, list, [](std::size_t /*done*/) {}, &report);
  auto& lines = report.read;
  std::ranges::move(report.unread, std::back_inserter(lines));
  std::ranges::stable_sort(lines, {}, &view::ImportedLine::line);
  return json_response(json_of(view::Imported{{totals}, list.rejected.size(), std::move(lines)}));
}

HttpResponse export_list(const Execute& execute, ExportFormat format) {
  // In the order of ExportFormat.
  constexpr std::array media_types{"text/x-opml; charset=utf-8", "text/plain; charset=utf-8",
                                   "application/jsonl"};
  std::string list;
  export_feeds(execute, format, [&](std::string_view text) { list += text; });
  return response_of(media_types.at(static_cast<std::size_t>(format)), std::move(list));
}

HttpResponse download_icon(const Execute& execute, const Arguments& arguments) {
  auto found = run(execute, request_from<GetIcon>(arguments)).rows.at(0);
  return response_of(found.icon.media_type, std::move(found.bytes));
}

Execute coalescing(const Execute& execute) {
  return [&execute](const Command& refresh) {
    return execute(command_of(RefreshFeed{decode<RefreshFeed>(refresh.request).url, true}));
  };
}

}  // namespace

Api::Api(const Endpoint& endpoint, const std::string& token, Execute execute,
         std::function<bool()> is_ready)
    : access_{token, execute},
      execute_{std::move(execute)},
      is_ready_{std::move(is_ready)},
      server_{
          endpoint,
          [this](const ServerRequest& request) { return with_standard_headers(answer(request)); },
          [this](const Headers& headers) {
            return is_authorised(headers, Schemes::bearer_or_basic);
          }} {}

Api::~Api() {
  long_poll_.stop();
}

HttpResponse Api::answer(const ServerRequest& request) {
  if (request.target.starts_with(Mirror::prefix)) return mirror_.answer(request);
  try {
    if (auto response = open_resource(request)) return std::move(*response);
    return route(request, access_.identify(request.headers));
  } catch (const Failure& failure) {
    return error_response(failure.error());
  }
}

bool Api::is_authorised(const Headers& headers, Schemes schemes) const {
  return attempt([&] { return access_.identify(headers, schemes); }).has_value();
}

std::optional<HttpResponse> Api::open_resource(const ServerRequest& request) const {
  if (request.method != "GET") return std::nullopt;
  const auto& path = request.path;
  if (path == "/healthz") return json_response(json_of(view::Alive{}));
  if (path == "/readyz") {
    const bool ready = is_ready_();
    return json_response(json_of(view::Ready{ready}), ready ? 200 : 503);
  }
  if (path == "/metrics") {
    return response_of("text/plain; version=0.0.4; charset=utf-8", metrics_text(execute_));
  }
  if (path == "/status.css") return response_of("text/css", std::string{status_page::style});
  if (const auto script = status_page::script(path))
    return response_of("text/javascript", std::string{*script});
  if (path != "/") return std::nullopt;
  // The page holds no data. A browser shows it despite the 401, and it then asks for the token.
  auto page = response_of("text/html; charset=utf-8", std::string{status_page::html},
                          is_authorised(request.headers) ? 200 : 401);
  page.headers.push_back({policy_header, page_policy});
  return page;
}

HttpResponse Api::route(const ServerRequest& request, const view::Token& token) {
  if (request.method == "GET" && request.path == "/v1") {
    require_scope(token, Scope::read);
    return json_response(json_of(describe_operations(token)));
  }
  std::vector<std::string_view> methods;
  for (const auto& operation : operations()) {
    if (operation.route.path != request.path) continue;
    if (operation.route.method == request.method) return perform_as(token, operation, request);
    methods.push_back(operation.route.method);
  }
  if (methods.empty()) {
    return error_response(
        {ErrorCode::not_found,
         fmt::format("there is no {}; GET /v1 lists the paths", printable(request.path))});
  }
  const auto allowed = fmt::format("{}", fmt::join(methods, ", "));
  auto refusal = error_response({ErrorCode::usage, request.path + " takes " + allowed});
  refusal.status = 405;
  refusal.headers.push_back({"Allow", allowed});
  return refusal;
}

HttpResponse Api::perform_as(const view::Token& token, const CommandSpec& operation,
                             const ServerRequest& request) {
  const auto require = [&](const Arguments& given) {
    require_scope(token, scope_needed(operation, given));
  };
  Arguments arguments;
  auto response = attempt([&] {
    require({});
    arguments = arguments_in(request, operation);
    require(arguments);
    return perform(includes(token.scope, Scope::app) ? execute_ : without_private_content(execute_),
                   operation, arguments, request);
  });
  if (!response) response = error_response(response.error());
  log_change(token, operation, arguments, response->status);
  return std::move(*response);
}

HttpResponse Api::perform(const Execute& execute, const CommandSpec& operation, Arguments arguments,
                          const ServerRequest& request) {
  if (operation.is<ImportList>()) return import_list(execute, request.body);
  if (operation.is<UnsubscribeList>()) {
    const auto list = value_or_throw(parse_subscription_list(request.body));
    return json_response(json_of(remove_feeds(execute, list)));
  }
  if (operation.is<ExportList>()) return export_list(execute, export_format(arguments["format"]));
  if (operation.is<DownloadIcon>()) return download_icon(execute, arguments);
  if (operation.is<ReadEvents>() || operation.is<ListEntries>())
    return give_page(execute, operation, arguments, request);
  if (operation.is<RefreshFeed>())
    return reply_response(operation, run(coalescing(execute), operation, arguments));
  return reply_response(operation, run(execute, operation, arguments));
}

HttpResponse Api::give_page(const Execute& execute, const CommandSpec& operation,
                            const Arguments& arguments, const ServerRequest& request) {
  std::shared_ptr<PageBudget::Share> share;
  const auto read_page = [&](const Arguments& given) {
    share = page_budget_.take(request.client_has_left);
    auto page = run(execute, operation, given);
    if (page.rows.empty()) share.reset();  // so that a request that waits has none
    return page;
  };
  auto page = operation.is<ReadEvents>()
                  ? long_poll_.read(arguments, read_page, request.client_has_left)
                  : read_page(arguments);
  access_.identify(request.headers);  // the token may have been revoked during the wait
  auto response = reply_response(operation, std::move(page));
  if (share) share->resize(response.body.capacity());
  response.budget_share = std::move(share);
  return response;
}

}  // namespace serene
