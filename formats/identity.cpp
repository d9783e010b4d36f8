#include "formats/identity.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.hpp"
#include "formats/hashes.hpp"
#include "formats/scan.hpp"

namespace serene {
namespace {

constexpr std::size_t fewest_remembered = 500;  // of the entries that are no longer listed

std::uint32_t seconds_of(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(seconds, 0, std::numeric_limits<std::uint32_t>::max()));
}

// A distinct item of the document.
struct Candidate {
  std::size_t item = 0;
  Fingerprint fingerprint;
  std::uint64_t revision = 0;
  const SeenEntry* match = nullptr;
};

Candidate candidate_for(const Item& item, std::size_t index, RevisionRule revision_of) {
  const auto body = hash_of_body(item);
  const Fingerprint fingerprint{
      hash_of_link(item.id), static_cast<std::uint32_t>(hash_of_link(item.url)),
      static_cast<std::uint32_t>(hash_of(item.title.text)), static_cast<std::uint32_t>(body),
      seconds_of(item.published.value_or(item.updated.value_or(Time{})))};
  return {index, fingerprint, revision_of(item, body)};
}

std::vector<Candidate> distinct_items(const ParsedFeed& feed, std::span<const RevisionRule> rules) {
  std::vector<Candidate> candidates;
  std::unordered_set<std::uint64_t> met;
  for (std::size_t index = 0; index < feed.items.size(); ++index) {
    const auto& item = feed.items[index];
    const auto candidate = candidate_for(item, index, rules.back());
    const auto& print = candidate.fingerprint;
    // Repeats are told by the first rule, so that a new rule splits no entry in two.
    const auto content =
        rules.size() == 1 ? candidate.revision : rules.front()(item, hash_of_body(item));
    auto whole = combined({print.id, print.date, content, hash_of(item.image_url)});
    for (const auto& file : item.enclosures) whole = combined({whole, hash_of(file.url)});
    if (met.insert(whole).second) candidates.push_back(candidate);
  }
  return candidates;
}

enum Field : std::uint8_t { id = 1, link = 2, title = 4, body = 8, date = 16 };

// A way to tell that an item is an entry seen before.
struct Likeness {
  unsigned equal;    // the fields that must agree
  unsigned present;  // those of them that must not be missing
  bool unique;       // it proves nothing if several items, or several entries, have these values
};

// Strongest first. An entry that one item has matched is out of the running, so those without
// `id` meet only entries whose GUID has left the document, or never told them apart.
constexpr std::array<Likeness, 10> likenesses{{
    {id | link | title | body | date, 0, false},  // unchanged
    {id, id, true},                               // a GUID that works
    {link | title | body | date, 0, false},       // a new GUID
    {link | title | date, date, true},            // a new GUID, and an edit
    {link | title | body, body, true},            // a new GUID, and a new date
    // The rest are for items that share a GUID or have none.
    {id | link | title | body, link, true},          // a new date
    {id | link | title | date, title, true},         // an edit
    {id | link | date, link | date, true},           // a new title
    {id | link | body, link | body, true},           // a new title, in a feed without dates
    {id | title | body | date, title | body, true},  // a new link
}};

// Zero if the fingerprint lacks a field that the likeness needs.
std::uint64_t signature(const Fingerprint& print, const Likeness& likeness) {
  bool complete = true;
  const auto part = [&](Field field, std::uint64_t value) -> std::uint64_t {
    if (value == 0 && (likeness.present & field) != 0) complete = false;
    return (likeness.equal & field) != 0 ? value : 0;
  };
  const auto hash = combined({part(id, print.id), part(link, print.link), part(title, print.title),
                              part(body, print.body), part(date, print.date)});
  return complete ? hash : 0;
}

// A GUID that comes back with nothing else the same is being reused for another entry.
bool have_something_in_common(const Fingerprint& left, const Fingerprint& right) {
  return left.link == right.link || left.title == right.title || left.date == right.date ||
         (left.body != 0 && left.body == right.body);
}

void match_by(const Likeness& likeness, const std::vector<SeenEntry>& entries,
              std::vector<Candidate>& candidates, std::vector<bool>& matched) {
  struct Alike {
    std::size_t items = 0;
    std::size_t entries = 0;
    std::vector<std::size_t> unmatched_entries;
    std::size_t used = 0;
  };
  std::unordered_map<std::uint64_t, Alike> groups;
  for (const auto& candidate : candidates) {
    if (candidate.match == nullptr) groups.try_emplace(signature(candidate.fingerprint, likeness));
  }
  groups.erase(0);
  if (groups.empty()) return;
  const auto group_of = [&](const Fingerprint& print) {
    const auto found = groups.find(signature(print, likeness));
    return found == groups.end() ? nullptr : &found->second;
  };

  for (const auto& candidate : candidates) {
    if (auto* group = group_of(candidate.fingerprint)) ++group->items;
  }
  for (std::size_t index = 0; index < entries.size(); ++index) {
    auto* group = group_of(entries[index].fingerprint);
    if (group == nullptr) continue;
    ++group->entries;
    if (!matched[index]) group->unmatched_entries.push_back(index);
  }
  for (auto& candidate : candidates) {
    auto* group = candidate.match == nullptr ? group_of(candidate.fingerprint) : nullptr;
    if (group == nullptr || group->used == group->unmatched_entries.size()) continue;
    if (likeness.unique && (group->items > 1 || group->entries > 1)) continue;
    const auto index = group->unmatched_entries[group->used++];
    if (!have_something_in_common(candidate.fingerprint, entries[index].fingerprint)) continue;
    matched[index] = true;
    candidate.match = &entries[index];
  }
}

// A key comes from the item alone where it can, so that a node that has lost its memory gives the
// same one.
class KeyMaker {
 public:
  KeyMaker(const Seen& before, const std::vector<Candidate>& candidates) {
    for (const auto& entry : before.entries) taken_.insert(whole_number(entry.key, 16).value_or(0));
    for (const auto& candidate : candidates) ++items_with_id_[candidate.fingerprint.id];
  }

  std::string key_for(const Fingerprint& print) {
    if (print.id != 0 && items_with_id_[print.id] == 1 && claim(print.id)) return in_hex(print.id);
    // Link and title are enough to tell most items apart, and then an edit leaves the key alone.
    const auto heading = combined({print.id, print.link, print.title, print.date});
    if (print.title != 0 && claim(heading)) return in_hex(heading);
    const auto whole = combined({heading, print.body});
    auto& attempts = attempts_[whole];
    while (!claim(combined({whole, attempts}))) ++attempts;
    return in_hex(combined({whole, attempts}));
  }

 private:
  bool claim(std::uint64_t key) { return taken_.insert(key).second; }

  std::unordered_set<std::uint64_t> taken_;
  std::unordered_map<std::uint64_t, std::size_t> items_with_id_;
  std::unordered_map<std::uint64_t, std::uint64_t> attempts_;
};

// A stored revision is compared under the rule that made it, so a new rule announces nothing.
bool is_edited(const Candidate& candidate, const Item& item, std::span<const RevisionRule> rules) {
  const auto& seen = *candidate.match;
  const auto version = seen.revision_version;
  if (version == rules.size()) return seen.revision != in_hex(candidate.revision);
  if (version >= 1 && version < rules.size()) {
    return seen.revision != in_hex(rules[version - 1](item, hash_of_body(item)));
  }
  // The rule is from a newer release. The fingerprints still show most edits.
  const auto& now = candidate.fingerprint;
  const auto& then = seen.fingerprint;
  return now.link != then.link || now.title != then.title || now.body != then.body;
}

Novelty novelty_of_unmatched(const Candidate& candidate, const Seen& before) {
  const auto dated = candidate.fingerprint.date;
  const bool forgotten =
      dated != 0 && dated >= before.forgotten_from && dated <= before.forgotten_until;
  return forgotten ? Novelty::none : Novelty::added;
}

// Drops the entries that have been unlisted longest, and notes the span of their dates. A date
// counts only if it is older than nine in ten of those kept: in a feed whose dates are wrong or
// all the same, the span would otherwise hide real news.
void forget_excess(Seen& seen, std::size_t listed, Time now) {
  const auto kept = listed + std::max<std::size_t>(fewest_remembered, seen.longest_listing);
  if (seen.entries.size() <= kept) return;
  std::vector<std::uint32_t> dates;
  dates.reserve(kept);
  for (std::size_t index = 0; index < kept; ++index) {
    dates.push_back(seen.entries[index].fingerprint.date);
  }
  const auto tenth = dates.begin() + std::ssize(dates) / 10;
  std::ranges::nth_element(dates, tenth);
  const auto horizon = std::min(*tenth, seconds_of(now - one_day));
  for (auto index = kept; index < seen.entries.size(); ++index) {
    const auto dated = seen.entries[index].fingerprint.date;
    if (dated == 0 || dated >= horizon) continue;
    seen.forgotten_from = seen.forgotten_from == 0 ? dated : std::min(seen.forgotten_from, dated);
    seen.forgotten_until = std::max(seen.forgotten_until, dated);
  }
  seen.entries.resize(kept);
}

}  // namespace

EntryMatches match_entries(const Seen& before, const ParsedFeed& feed, Time now,
                           std::span<const RevisionRule> rules) {
  auto candidates = distinct_items(feed, rules);
  std::vector<bool> matched(before.entries.size());
  for (const auto& likeness : likenesses) {
    if (!before.entries.empty()) match_by(likeness, before.entries, candidates, matched);
  }

  EntryMatches result;
  auto& seen = result.seen;
  seen = {{},
          before.forgotten_from,
          before.forgotten_until,
          std::max(before.longest_listing, static_cast<std::uint32_t>(candidates.size())),
          before.unknown_fields};
  KeyMaker keys{before, candidates};
  for (const auto& candidate : candidates) {
    const auto* match = candidate.match;
    auto novelty = novelty_of_unmatched(candidate, before);
    if (match != nullptr) {
      novelty = is_edited(candidate, feed.items[candidate.item], rules) ? Novelty::updated
                                                                        : Novelty::none;
    }
    auto& entry = seen.entries.emplace_back(
        match != nullptr ? *match : SeenEntry{keys.key_for(candidate.fingerprint)});
    const bool was_listed = std::exchange(entry.listed, true);
    entry.revision = in_hex(candidate.revision);
    entry.revision_version = static_cast<std::uint32_t>(rules.size());
    entry.fingerprint = candidate.fingerprint;
    result.sightings.push_back({candidate.item, entry.key, entry.revision, novelty, !was_listed});
  }
  for (std::size_t index = 0; index < before.entries.size(); ++index) {
    if (matched[index]) continue;
    auto& entry = seen.entries.emplace_back(before.entries[index]);
    if (entry.listed) result.delisted.push_back(entry.key);
    entry.listed = false;
  }
  forget_excess(seen, candidates.size(), now);
  return result;
}

}  // namespace serene
