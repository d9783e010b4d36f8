#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/page/spawn.hpp"

namespace serene {
namespace {

// Takes one entry's wish to the page's actor, on whichever node, until there is a verdict.
class WishErrand : public TypedActor<WishErrand, ErrandActor> {
 public:
  WishErrand(caf::actor_config& config, const std::shared_ptr<Context>& context,
             const std::string& name)
      : TypedActor{config, context, Kind::wish, name} {}

  void on(const Wake& wake, const Respond<Woken>& respond) {
    const auto& appointment = wake.appointment;
    const auto wish = load(appointment.shard);
    if (!wish) return respond(conclude(appointment, {}));
    ask_node(
        node().ownership.owner(home_of(wish->page_url)), WantPage{wish->page_url}, fetch_patience,
        [=, this](const Result<PageVerdict>& verdict) {
          respond(conclude(appointment,
                           verdict ? *verdict : PageVerdict{deferral_for(verdict.error(), now())}));
        });
  }

 private:
  // The wish, if it still stands.
  std::optional<Wish> load(Shard shard) const {
    const auto& store = node().store;
    auto wish = store.read<Wish>(shard, Table::wish, subject());
    if (!wish || now() >= wish->give_up_at) return std::nullopt;
    if (!store.read<FeedRecord>(shard, Table::feed, wish->feed_url)) return std::nullopt;
    // An edit may have given the entry an image of its own (P4).
    const auto entry =
        store.read<Entry>(shard, Table::entry, joined(wish->feed_url, wish->entry_key));
    return entry && !entry->image_url.empty() ? std::nullopt : wish;
  }

  Woken conclude(const Appointment& appointment, const PageVerdict& verdict) const {
    const auto& deferral = verdict.come_back;
    if (deferral && deferral->whole_host) return {deferral->until};
    Change change{appointment.shard};
    change.cancel(appointment);
    if (deferral) {
      auto next = appointment;
      next.due = time_to_come_back(*deferral, now());
      change.book(std::move(next));
    } else {
      const auto wish = load(appointment.shard);
      if (wish && !verdict.image_url.empty()) grant(change, *wish, verdict.image_url);
      change.erase(Table::wish, subject());
    }
    value_or_throw(node().store.write(std::move(change)));
    return {};
  }

  void grant(Change& change, const Wish& wish, const std::string& image_url) const {
    change.log({.at = now(),
                .type = Event::Type::image,
                .feed_url = wish.feed_url,
                .entry_key = wish.entry_key,
                .url = image_url});
    const auto entry = joined(wish.feed_url, wish.entry_key);
    if (node().store.read<Entry>(change.shard, Table::entry, entry)) {
      change.put(Table::found_image, entry, image_url);
    }
  }
};

}  // namespace

ErrandActor spawn_wish(const Nursery& nursery, const std::string& name) {
  return nursery.spawn<WishErrand>(name);
}

}  // namespace serene
