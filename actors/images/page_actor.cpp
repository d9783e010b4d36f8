#include <spdlog/spdlog.h>

#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/images/page_retries.hpp"
#include "actors/runtime/parsing.hpp"
#include "actors/runtime/single_flight.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// One article page. It schedules no job of its own: image lookups ask again when it tells them to,
// so a page that nobody wants any more is not tried again.
class Page : public TypedActor<Page, PageActor> {
 public:
  Page(caf::actor_config& config, const std::shared_ptr<Context>& context, const std::string& url)
      : TypedActor{config, context, Kind::page, origin_in(url)}, url_{url_of(url)} {}

  Task<Result<PageVerdict>> on(WantPage want) {
    const auto record = load();
    if (now() < record.next_attempt_at) co_return verdict_of(record);
    co_return co_await fetching_.run([&] { return fetch(record, want.concealed); });
  }

 private:
  static PageVerdict verdict_of(const PageRecord& record) {
    if (has_verdict(record)) return {.image_url = record.image_url};
    return {Deferral{.until = record.next_attempt_at, .whole_host = false}};
  }

  PageRecord load() const {
    const auto record = node().store.read<PageRecord>(home_of(url_), Table::page, url_.text());
    if (record && now() < record->expires_at) return *record;
    return {.expires_at = now() + promised::page_verdict_lifetime};
  }

  void save(const PageRecord& record) const {
    Change change{home_of(url_)};
    change.put(Table::page, url_.text(), record);
    value_or_throw(node().store.write(std::move(change)));
  }

  PageVerdict postpone(PageRecord record, const Outcome& outcome) const {
    PageVerdict verdict{outcome.deferral};
    if (outcome.redirected() && verdict.come_back) {
      verdict.come_back->whole_host = false;
      record.redirects = outcome.redirects;
      save(record);
    }
    return verdict;
  }

  Task<PageVerdict> fetch(const PageRecord& before, bool concealed) {
    const Fetch request{.url = url_,
                        .purpose = Purpose::page,
                        .subject = url_,
                        .last_try = next_try_ends_round(before),
                        .concealed = concealed};
    auto outcome = co_await fetch_with_redirects(*this, request, before.redirects);
    if (outcome.deferral) co_return postpone(before, outcome);
    std::optional<Result<std::string>> image_url;
    if (is_html_page(outcome.response)) {
      Parsing<std::string> parsing{
          *this, {Resource::page, outcome.redirects.url}, *outcome.response};
      image_url = co_await parsing.next_part();
    }
    if (image_url && !*image_url) {
      if (is_our_fault(image_url->error().code))
        co_return {deferral_for(image_url->error(), now())};
      spdlog::warn("page_unreadable url={} error={}", in_quotes(request.shown_url()),
                   in_quotes(image_url->error().message));
    }
    const auto record =
        after_attempt(before, outcome, image_url, now(), node().environment.clock.wall());
    save(record);
    co_return verdict_of(record);
  }

  Url url_;
  SingleFlight<PageVerdict> fetching_{*this};
};

}  // namespace

PageActor spawn_page(const Spawner& spawner, const std::string& url) {
  return spawner.spawn<Page>(url);
}

}  // namespace serene
