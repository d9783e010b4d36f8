#include <spdlog/spdlog.h>

#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/page/retries.hpp"
#include "actors/page/spawn.hpp"
#include "actors/runtime/parsing.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

// One article page. It schedules no job of its own: image lookups ask again when it tells them to,
// so a page that nobody wants any more is not tried again.
class Page : public TypedActor<Page, PageActor> {
 public:
  Page(caf::actor_config& config, const std::shared_ptr<Context>& context, const std::string& url)
      : TypedActor{config, context, Kind::page, origin_in(url)}, url_{url_of(url)} {}

  void on(const WantPage& want, Respond<PageVerdict> respond) {
    const auto record = load();
    if (now() < record.next_attempt_at) return respond(verdict_of(record));
    askers_.push_back(std::move(respond));
    if (askers_.size() > 1) return;
    const Fetch fetch{.url = url_,
                      .purpose = Purpose::page,
                      .subject = url_,
                      .last_try = next_try_ends_round(record),
                      .concealed = want.concealed};
    shown_url_ = fetch.shown_url();
    fetch_with_redirects(*this, fetch, record.redirects,
                         [this, record](Outcome outcome) { read(record, std::move(outcome)); });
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

  void read(const PageRecord& record, Outcome outcome) {
    if (outcome.deferral) return answer_askers(postpone(record, outcome));
    if (!is_html_page(outcome.response)) return conclude(record, outcome, std::nullopt);
    const auto fetched = std::make_shared<Outcome>(std::move(outcome));
    parse<std::string>(
        *this, {Resource::page, fetched->redirects.url}, *fetched->response,
        [this, record, fetched](const Result<std::string>& image_url, const auto& /*read_on*/) {
          conclude(record, *fetched, image_url);
        });
  }

  void conclude(const PageRecord& before, const Outcome& outcome,
                const std::optional<Result<std::string>>& image_url) {
    if (image_url && !*image_url) {
      if (is_our_fault(image_url->error().code))
        return answer_askers({deferral_for(image_url->error(), now())});
      spdlog::warn("page_unreadable url={} error={}", in_quotes(shown_url_),
                   in_quotes(image_url->error().message));
    }
    const auto record =
        after_attempt(before, outcome, image_url, now(), node().environment.clock.wall());
    save(record);
    answer_askers(verdict_of(record));
  }

  void answer_askers(const PageVerdict& verdict) {
    for (const auto& asker : std::exchange(askers_, {})) asker(verdict);
  }

  Url url_;
  std::string shown_url_;
  std::vector<Respond<PageVerdict>> askers_;
};

}  // namespace

PageActor spawn_page(const Spawner& spawner, const std::string& url) {
  return spawner.spawn<Page>(url);
}

}  // namespace serene
