#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/runtime/spawn.hpp"
#include "storage/entry_rows.hpp"

namespace serene {
namespace {

// Looks up one entry's image: asks the page's actor, on whichever node, until there is a verdict.
class ImageLookupJob : public TypedActor<ImageLookupJob, JobActor> {
 public:
  ImageLookupJob(caf::actor_config& config, const std::shared_ptr<Context>& context,
                 const std::string& name)
      : TypedActor{config, context, Kind::image_lookup, origin_in(name)}, name_{name} {}

  Task<Result<JobResult>> on(RunJob run) {
    const auto lookup = load(run.job.shard);
    if (!lookup) co_return conclude(run.job, {});
    const WantPage want{url_of(lookup->page_url), is_private_name(url_of(lookup->feed_url))};
    const auto verdict =
        co_await ask_node(node().ownership.owner(home_of(want.url)), want, fetch_timeout);
    co_return conclude(run.job,
                       verdict ? *verdict : PageVerdict{deferral_for(verdict.error(), now())});
  }

 private:
  // The lookup, unless it has expired or is no longer needed.
  std::optional<ImageLookup> load(Shard shard) const {
    const auto& store = node().store;
    auto lookup = store.read<ImageLookup>(shard, Table::image_lookup, name_);
    if (!lookup || now() >= lookup->give_up_at || !node().settings().fetch.pages)
      return std::nullopt;
    if (!store.read<FeedRecord>(shard, Table::feed, lookup->feed_url)) return std::nullopt;
    // An edit may have given the entry an image of its own (P4).
    const auto entry =
        entry_rows::read(store.disk(), shard, joined(lookup->feed_url, lookup->entry_key));
    return entry && !entry->image_url.empty() ? std::nullopt : lookup;
  }

  JobResult conclude(const ScheduledJob& job, const PageVerdict& verdict) const {
    const auto& deferral = verdict.come_back;
    if (deferral && deferral->whole_host) return {deferral->until};
    Change change{job.shard};
    change.cancel(job);
    if (deferral) {
      auto next = job;
      next.due = time_to_come_back(*deferral, now());
      change.schedule(std::move(next));
    } else {
      const auto lookup = load(job.shard);
      if (lookup && !verdict.image_url.empty()) record_image(change, *lookup, verdict.image_url);
      change.erase(Table::image_lookup, name_);
    }
    value_or_throw(node().store.write(std::move(change)));
    return {};
  }

  void record_image(Change& change, const ImageLookup& lookup, const std::string& image_url) const {
    change.log({.at = now(),
                .type = Event::Type::image,
                .feed_url = lookup.feed_url,
                .entry_key = lookup.entry_key,
                .url = image_url});
    const auto entry = joined(lookup.feed_url, lookup.entry_key);
    if (node().store.disk().get(key_of(change.shard, Table::entry, entry))) {
      change.put(Table::found_image, entry, image_url);
    }
  }

  std::string name_;
};

}  // namespace

JobActor spawn_image_lookup(const Spawner& spawner, const std::string& name) {
  return spawner.spawn<ImageLookupJob>(name);
}

}  // namespace serene
