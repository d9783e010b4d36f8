#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/images/icon_rules.hpp"
#include "actors/runtime/single_flight.hpp"
#include "actors/runtime/spawn.hpp"

namespace serene {
namespace {

// One icon URL, checked once a week for all the feeds that use it.
class Icon : public TypedActor<Icon, IconActor> {
 public:
  Icon(caf::actor_config& config, const std::shared_ptr<Context>& context, const std::string& url)
      : TypedActor{config, context, Kind::icon, origin_in(url)}, url_{url_of(url)} {}

  Task<Result<IconVerdict>> on(WantIcon want) {
    while (true) {
      const auto record = load();
      if (now() < record.next_check_at) co_return verdict_of(record);
      auto [purpose, verdict] = co_await fetching_.run([&] { return fetch(want, record); });
      // What stops a scheduled request need not stop a first icon.
      if (purpose == want.purpose) co_return std::move(verdict);
    }
  }

 private:
  using Attempt = std::pair<Purpose, IconVerdict>;

  Task<Attempt> fetch(const WantIcon& want, const IconRecord& record) {
    const Fetch request{.url = url_,
                        .purpose = want.purpose,
                        .subject = url_,
                        .validators = record.validators,
                        .concealed = want.concealed};
    co_return {want.purpose,
               conclude(co_await fetch_with_redirects(*this, request, record.redirects))};
  }

  IconRecord load() const {
    return node()
        .store.read<IconRecord>(home_of(url_), Table::icon, url_.text())
        .value_or(IconRecord{.expires_at = now() + icon_memory});
  }

  void save(const IconRecord& record) const {
    Change change{home_of(url_)};
    change.put(Table::icon, url_.text(), record);
    value_or_throw(node().store.write(std::move(change)));
  }

  IconVerdict conclude(const Outcome& outcome) const {
    auto record = load();
    if (outcome.deferral) {
      record.redirects = outcome.redirects;
      if (outcome.redirected()) save(record);
      return {outcome.deferral};
    }
    if (outcome.failed_with(ErrorCode::robots_disallowed) && !outcome.redirected()) {
      // It cost no request and a first icon may still have it, so it is not remembered as a miss.
      record.expires_at = now() + icon_memory;
      save(record);
      record.next_check_at = now() + promised::icon_lifetime;
      return verdict_of(record);
    }
    record = after_check(std::move(record), outcome, now(), node().environment.clock.wall());
    save(record);
    return verdict_of(record);
  }

  Url url_;
  SingleFlight<Attempt> fetching_{*this};
};

}  // namespace

IconActor spawn_icon(const Spawner& spawner, const std::string& url) {
  return spawner.spawn<Icon>(url);
}

}  // namespace serene
