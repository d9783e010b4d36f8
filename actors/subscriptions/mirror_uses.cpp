#include "actors/subscriptions/mirror_uses.hpp"

#include "actors/host/host_name.hpp"
#include "model/mirror.hpp"

namespace serene {
namespace {

constexpr Duration between_notes = one_day;

}  // namespace

void MirrorUses::put(Change& change, const Url& url, const std::string& token, Time now) {
  const auto before = store_.read<MirrorUse>(change.shard, Table::mirror_use, url.text());
  if ((before ? before->token : "") == token) return;
  if (before) --added_[before->token];
  if (token.empty()) return change.erase(Table::mirror_use, url.text());
  ++added_[token];
  change.put(Table::mirror_use, url.text(), MirrorUse{token, now});
}

void MirrorUses::put_counts(Change& change) {
  for (const auto& [token, added] : std::exchange(added_, {})) {
    const auto count = feeds_mirrored_by(store_, change.shard, token) + added;
    count == 0 ? change.erase(Table::mirror_count, token)
               : change.put(Table::mirror_count, token, count);
  }
}

std::int64_t feeds_mirrored_by(const Store& store, Shard shard, const std::string& token) {
  return store.read<std::int64_t>(shard, Table::mirror_count, token).value_or(0);
}

void note_asked_for(Store& store, const Url& url, Time now) {
  const auto shard = home_of(url);
  auto key = key_of(shard, Table::mirror_use, url.text());
  auto stored = store.disk().get(key);
  if (!stored) return;
  auto use = decode<MirrorUse>(*stored);
  if (now < use.asked_at + between_notes) return;
  use.asked_at = now;
  Change change{shard};
  change.put(Table::mirror_use, url.text(), use);
  change.guard = {std::move(key), std::move(stored)};
  std::ignore = store.write(std::move(change));  // a full disk must not keep readers out
}

std::vector<Url> unread_feeds(const Store& store, Shard shard, Time now) {
  std::vector<Url> urls;
  store.scan(key_of(shard, Table::mirror_use), [&](std::string_view key, std::string_view row) {
    if (now >= decode<MirrorUse>(row).asked_at + between_notes + mirror_lifetime)
      urls.push_back(url_of(name_in(key)));
    return true;
  });
  return urls;
}

}  // namespace serene
