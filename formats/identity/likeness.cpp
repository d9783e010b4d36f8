#include "formats/identity/likeness.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "formats/identity/hashes.hpp"

namespace serene {
namespace {

enum Field : std::uint8_t { id = 1, link = 2, title = 4, body = 8, date = 16, page = 32 };

// What else must hold for a weak likeness to count.
enum class Condition : std::uint8_t {
  none,
  timed,  // its date has a time of day, or no item has kept its address
  // The rest hold only for an entry that the previous document listed.
  misread,    // the first release stored it, and read the item differently
  all_moved,  // no item has kept its address
  in_bulk,    // several entries have new addresses at once
  dated_now,  // the publisher gives every item the time of the request
};

// A way to tell that an item is an entry seen before.
struct Likeness {
  unsigned equal;    // the fields that must agree
  unsigned present;  // those of them that must not be missing
  bool unique;       // it proves nothing if several items, or several entries, have these values
  Condition condition = Condition::none;
};

// Strongest first. An entry that one item has matched is out of the running, so those without
// `id` meet only entries whose GUID has left the document, or never told them apart.
constexpr auto likenesses = std::to_array<Likeness>({
    {id | link | title | body | date, 0, false},  // unchanged
    {id, id, true},                               // a GUID that works
    {link | title | body | date, 0, false},       // a new GUID
    {link | title | date, date, true},            // a new GUID, and an edit
    {link | title | body, body, true},            // a new GUID, and a new date
    // For items that share a GUID or have none.
    {id | link | title | body, link, true},          // a new date
    {id | link | title | date, title, true},         // an edit
    {id | link | date, link | date, true},           // a new title
    {id | link | body, link | body, true},           // a new title, in a feed without dates
    {id | title | body | date, title | body, true},  // a new link
    {id | title | date, title, true, Condition::misread},
    {id | link | title, link | title, true, Condition::dated_now},  // an edit
    // For a new GUID with a new link: the site has moved, or puts a token in both.
    {title | body | date, title | body | date, false, Condition::timed},
    {page | title | body | date, page | title | date, true, Condition::all_moved},  // no text
    {page | title | body | date, page | title, true, Condition::in_bulk},           // no date
    {title | body | date, title | body, true, Condition::in_bulk},                  // no date
    {title | date, title | date, true, Condition::in_bulk},                         // and an edit
    {page | title | body, page | title, true, Condition::dated_now},
});

// So every match is among the related entries.
static_assert(std::ranges::all_of(likenesses, [](const Likeness& each) {
  return (each.equal & (link | title)) != 0 || (each.present & id) != 0;
}));

// Zero if the fingerprint lacks a field that the likeness needs.
std::uint64_t signature(const Fingerprint& print, const Likeness& likeness) {
  bool complete = true;
  const auto part = [&](Field field, std::uint64_t value) -> std::uint64_t {
    if (value == 0 && (likeness.present & field) != 0) complete = false;
    return (likeness.equal & field) != 0 ? value : 0;
  };
  const auto hash =
      combined({part(id, print.id), part(link, print.link), part(title, print.title),
                part(body, print.body), part(date, print.date), part(page, print.page)});
  return complete ? hash : 0;
}

// A GUID that comes back with nothing else the same is being reused for another entry.
bool have_something_in_common(const Fingerprint& left, const Fingerprint& right) {
  return left.link == right.link || left.title == right.title || left.date == right.date ||
         (left.body != 0 && left.body == right.body);
}

class Matcher {
 public:
  Matcher(std::vector<Candidate>& candidates, const std::vector<SeenEntry>& entries,
          std::span<const std::size_t> related)
      : candidates_{candidates}, entries_{entries}, related_{related}, matched_(entries.size()) {}

  std::vector<bool> run() {
    constexpr std::size_t fewest_in_bulk = 3;

    for (const auto& likeness : likenesses) {
      if (likeness.condition == Condition::dated_now && !are_dated_alike()) continue;
      const auto pairs = pairs_by(likeness);
      if (likeness.condition == Condition::in_bulk && readdressed_ + pairs.size() < fewest_in_bulk)
        continue;
      for (const auto& [candidate, index] : pairs) {
        matched_[index] = true;
        candidate->match = &entries_[index];
        note_address(candidate->fingerprint, entries_[index].fingerprint);
      }
    }
    return std::move(matched_);
  }

 private:
  struct Alike {
    std::size_t items = 0;
    std::size_t entries = 0;
    std::vector<std::size_t> unmatched_entries;
    std::size_t used = 0;
  };
  using Groups = std::unordered_map<std::uint64_t, Alike>;

  void note_address(const Fingerprint& now, const Fingerprint& then) {
    const bool same_guid = now.id != 0 && now.id == then.id;
    same_guid || now.link == then.link ? ++kept_address_ : ++readdressed_;
  }

  // The items and entries that are like each unmatched item.
  Groups groups_by(const Likeness& likeness) const {
    Groups groups;
    for (const auto& candidate : candidates_) {
      if (candidate.match == nullptr)
        groups.try_emplace(signature(candidate.fingerprint, likeness));
    }
    groups.erase(0);
    if (groups.empty()) return groups;
    for (const auto& candidate : candidates_) {
      const auto group = groups.find(signature(candidate.fingerprint, likeness));
      if (group != groups.end()) ++group->second.items;
    }
    for (const auto index : related_) {
      if (likeness.condition > Condition::timed && !entries_[index].listed) continue;
      const auto group = groups.find(signature(entries_[index].fingerprint, likeness));
      if (group == groups.end()) continue;
      ++group->second.entries;
      if (!matched_[index]) group->second.unmatched_entries.push_back(index);
    }
    return groups;
  }

  std::vector<std::pair<Candidate*, std::size_t>> pairs_by(const Likeness& likeness) const {
    std::vector<std::pair<Candidate*, std::size_t>> pairs;
    auto groups = groups_by(likeness);
    for (auto& candidate : candidates_) {
      if (candidate.match != nullptr) continue;
      const auto found = groups.find(signature(candidate.fingerprint, likeness));
      if (found == groups.end()) continue;
      auto& group = found->second;
      if (group.used == group.unmatched_entries.size()) continue;
      if (likeness.unique && (group.items > 1 || group.entries > 1)) continue;
      const auto index = group.unmatched_entries[group.used++];
      if (holds(likeness.condition, candidate, entries_[index]))
        pairs.emplace_back(&candidate, index);
    }
    return pairs;
  }

  bool holds(Condition condition, const Candidate& candidate, const SeenEntry& entry) const {
    if (condition == Condition::misread)
      return candidate.misread_by_first_release && entry.revision_version == 1;
    const bool has_time_of_day = candidate.fingerprint.date % (15 * 60) != 0;
    const bool needs_all_moved =
        condition == Condition::all_moved || (condition == Condition::timed && !has_time_of_day);
    if (needs_all_moved && kept_address_ > 0) return false;
    if (condition != Condition::dated_now)
      return have_something_in_common(candidate.fingerprint, entry.fingerprint);
    // Daily editions, such as twelve horoscopes, are dated alike too.
    const std::chrono::seconds dated{candidate.fingerprint.date};
    const auto advance = dated - std::chrono::seconds{entry.fingerprint.date};
    return advance > 0s && advance < 20h;
  }

  bool are_dated_alike() const {
    if (candidates_.size() < 2) return false;
    const auto [oldest, newest] = std::ranges::minmax_element(
        candidates_, {}, [](const Candidate& each) { return each.fingerprint.date; });
    return oldest->fingerprint.date != 0 &&
           newest->fingerprint.date - oldest->fingerprint.date < 60;
  }

  std::vector<Candidate>& candidates_;
  const std::vector<SeenEntry>& entries_;
  std::span<const std::size_t> related_;
  std::vector<bool> matched_;
  std::size_t kept_address_ = 0;  // matches with the same GUID or link
  std::size_t readdressed_ = 0;   // the others
};

}  // namespace

std::vector<std::size_t> related_entries(const std::vector<Candidate>& candidates,
                                         const std::vector<SeenEntry>& entries) {
  std::vector<std::size_t> related;
  if (entries.empty()) return related;
  std::unordered_set<std::uint64_t> hashes(16 * candidates.size());
  for (const auto& candidate : candidates) {
    const auto& print = candidate.fingerprint;
    hashes.insert({print.id, print.link, print.title, print.body});
  }
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const auto& print = entries[index].fingerprint;
    if (hashes.contains(print.id) || hashes.contains(print.link) || hashes.contains(print.title) ||
        hashes.contains(print.body))
      related.push_back(index);
  }
  return related;
}

std::vector<bool> match_candidates(std::vector<Candidate>& candidates,
                                   const std::vector<SeenEntry>& entries,
                                   std::span<const std::size_t> related) {
  return related.empty() ? std::vector<bool>(entries.size())
                         : Matcher{candidates, entries, related}.run();
}

}  // namespace serene
