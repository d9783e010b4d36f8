#include "formats/identity/matcher.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "formats/identity/hashes.hpp"
#include "formats/identity/likeness.hpp"
#include "formats/identity/revisions.hpp"

namespace serene {
namespace {

enum Field : std::uint16_t {
  date = 1,
  words = 2,
  title = 4,
  page = 8,
  path = 16,
  link = 32,
  body = 64,
  id = 128
};
using Fields = unsigned;

constexpr std::size_t fewest_in_bulk = 3;
constexpr std::size_t most_in_short_feed = 3;

// Zero if all of the fields are missing.
std::uint64_t hash_of_fields(const Fingerprint& print, Fields fields) {
  std::uint64_t any = 0;
  const auto part = [&](Field field, std::uint64_t value) {
    any |= (fields & field) != 0 ? value : 0;
    return (fields & field) != 0 ? value : 0;
  };
  const auto hash =
      combined({part(id, print.id), part(link, print.link), part(path, print.path),
                part(page, print.page), part(title, print.title), part(words, print.words),
                part(body, print.body), part(date, print.date)});
  return any != 0 ? hash : 0;
}

// Each way to agree in two or more of address, title, text and date, the fullest first.
std::vector<Fields> ways_to_agree() {
  std::vector<Fields> ways;
  for (const Fields address : {Fields{link}, Fields{path}, Fields{0}, Fields{page}}) {
    for (Fields others = title | words | date; others > 0; --others) {
      if (std::popcount(address | others) > 1) ways.push_back(address | others);
    }
  }
  std::ranges::stable_sort(ways, std::greater{}, [](Fields way) { return std::popcount(way); });
  return ways;
}

// A GUID that comes back with nothing else the same is being reused for another entry.
bool have_something_in_common(const Fingerprint& left, const Fingerprint& right) {
  return left.link == right.link || left.title == right.title || left.date == right.date ||
         (left.body != 0 && left.body == right.body);
}

bool has_token(const SeenEntry& entry) {
  return std::ranges::any_of(entry.churn, [](const Churn& churn) {
    return (churn.aspect == Aspect::page || churn.aspect == Aspect::query) && churn.changes > 1;
  });
}

class Matcher {
 public:
  Matcher(std::vector<Candidate>& candidates, const std::vector<SeenEntry>& entries,
          const PollTime& poll)
      : candidates_{candidates}, entries_{entries}, poll_{poll}, matched_(entries.size()) {}

  std::vector<bool> run(const ParsedFeed& feed) {
    relate_entries();
    for (const auto& each : meetings_by(id | link | title | body | date)) take(each);
    for (const auto& each : meetings_by(id)) {
      const auto& item = each.candidate->fingerprint;
      if (each.items == 1 && each.entries == 1 && have_something_in_common(item, *each.print))
        take(each);
    }
    complete_fingerprints(feed);
    match_pictures(feed);
    relate_entries();
    if (!has_anything_to_match()) return std::move(matched_);
    static const auto ways = ways_to_agree();
    for (const auto way : ways) match_by_likeness(way);
    return std::move(matched_);
  }

 private:
  struct Related {
    std::size_t index = 0;
    Fingerprint print;
  };

  // An item and an entry that are both unmatched and agree in some fields.
  struct Meeting {
    Candidate* candidate = nullptr;
    std::size_t index = 0;
    const Fingerprint* print = nullptr;  // the entry's
    std::size_t items = 0;               // all that agree in them, matched or not
    std::size_t entries = 0;
    std::size_t listed_entries = 0;
  };

  // Where the entries that have been recognised stand.
  struct Survivors {
    std::vector<std::size_t> before_item;  // how many, for each candidate
    std::vector<std::size_t> before_entry;
    std::uint32_t oldest = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t newest = 0;
  };

  // Keeps the entries that have some value of an unmatched item. In a mature feed they are few.
  void relate_entries() {
    std::unordered_set<std::uint64_t> values;
    const auto values_of = [](const Fingerprint& print) {
      return std::to_array<std::uint64_t>(
          {print.id, print.link, print.page, print.path, print.title, print.body, print.words});
    };
    related_.clear();
    if (entries_.empty()) return;
    for (const auto& each : candidates_) {
      if (each.match != nullptr || is_bare(each.fingerprint)) continue;
      for (const auto value : values_of(each.fingerprint)) values.insert(value);
      words_by_body_.emplace(each.fingerprint.body, each.fingerprint.words);
    }
    values.erase(0);
    for (std::size_t index = 0; index < entries_.size() && !values.empty(); ++index) {
      const auto& print = entries_[index].fingerprint;
      if (std::ranges::any_of(values_of(print), [&](auto each) { return values.contains(each); }))
        related_.push_back({index, with_words(print)});
    }
    words_by_body_.clear();
  }

  // Older releases did not store them.
  Fingerprint with_words(Fingerprint print) const {
    if (print.words != 0) return print;
    const auto same_body = words_by_body_.find(print.body);
    print.words = same_body == words_by_body_.end() ? print.body : same_body->second;
    return print;
  }

  void complete_fingerprints(const ParsedFeed& feed) {
    for (auto& each : candidates_) {
      if (each.match != nullptr && each.match->source == each.source) {
        each.fingerprint = each.match->fingerprint;
      } else {
        complete(each.fingerprint, feed.items[each.item]);
      }
    }
  }

  // A bare item is known by its picture and its date, and a timed one's picture may have a new
  // query. Older releases stored the picture only within the revision.
  void match_pictures(const ParsedFeed& feed) {
    if (std::ranges::none_of(candidates_, is_bare, &Candidate::fingerprint)) return;
    const auto address = [](const auto& each) { return each.fingerprint.words; };
    const auto file = [](const auto& each) { return each.fingerprint.stem; };
    match_pictures_by(address, address);
    match_pictures_by(file, file);
    for (const std::uint32_t version : {1, 2}) {
      match_pictures_by(
          [&](const Candidate& each) { return old_revision_of(feed.items[each.item], version); },
          [](const SeenEntry& entry) { return entry.revision; });
    }
    // What is left of theirs was edited or misread, and a date is enough to tell.
    match_pictures_by(
        [&](const Candidate& each) { return each.fingerprint.date != 0 ? 0 : address(each); },
        address);
  }

  void match_pictures_by(auto of_item, auto of_entry) {
    std::multimap<std::pair<decltype(of_entry(SeenEntry{})), std::uint32_t>, std::size_t> bare;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const auto& entry = entries_[index];
      if (is_bare(entry.fingerprint) && !matched_[index])
        bare.emplace(std::pair{of_entry(entry), entry.fingerprint.date}, index);
    }
    for (auto& each : candidates_) {
      if (each.match != nullptr || !is_bare(each.fingerprint)) continue;
      const std::pair values{of_item(each), each.fingerprint.date};
      const auto found = bare.lower_bound(values);
      if (found == bare.end() || found->first != values) continue;
      const auto index = bare.extract(found).mapped();
      take({&each, index, &entries_[index].fingerprint});
    }
  }

  bool has_anything_to_match() const {
    return std::ranges::any_of(related_,
                               [this](const auto& each) { return !matched_[each.index]; });
  }

  // Items and entries that agree alike meet in their order, so a listed entry comes first.
  std::vector<Meeting> meetings_by(Fields fields) const {
    struct Group {
      Meeting counts;
      std::vector<const Related*> unmatched;
      std::size_t used = 0;
    };
    std::vector<Meeting> meetings;
    if (!has_anything_to_match()) return meetings;
    std::unordered_map<std::uint64_t, Group> groups;
    for (const auto& each : candidates_)
      ++groups[hash_of_fields(each.fingerprint, fields)].counts.items;
    groups.erase(0);
    for (const auto& each : related_) {
      const auto group = groups.find(hash_of_fields(each.print, fields));
      if (group == groups.end()) continue;
      ++group->second.counts.entries;
      group->second.counts.listed_entries += entries_[each.index].listed ? 1 : 0;
      if (!matched_[each.index]) group->second.unmatched.push_back(&each);
    }
    for (auto& each : candidates_) {
      const auto group = groups.find(hash_of_fields(each.fingerprint, fields));
      if (each.match != nullptr || group == groups.end()) continue;
      auto& [counts, unmatched, used] = group->second;
      if (used == unmatched.size()) continue;
      const auto* entry = unmatched[used++];
      meetings.push_back({&each, entry->index, &entry->print, counts.items, counts.entries,
                          counts.listed_entries});
    }
    return meetings;
  }

  void match_by_likeness(Fields fields) {
    auto meetings = meetings_by(fields);
    std::erase_if(meetings, [this](const Meeting& each) { return is_ambiguous(each); });
    if (meetings.empty()) return;
    const auto survivors = find_survivors();
    const auto moving = std::ranges::count_if(meetings, [](const Meeting& each) {
      return each.candidate->fingerprint.link != each.print->link;
    });
    const bool dated_alike = are_dated_alike();
    const bool regenerates = regenerated_ > kept_guid_;
    const bool all_moved = kept_address_ == 0;
    const auto readdressed = readdressed_ + moving;
    for (const auto& each : meetings) {
      const auto& item = each.candidate->fingerprint;
      const auto& entry = entries_[each.index];
      const auto alike = item.link != each.print->link ? readdressed : meetings.size() - moving;
      const auto likeness = likeness_of({.item = item,
                                         .entry = *each.print,
                                         .timed = each.candidate->timed,
                                         .has_dated_link = each.candidate->has_dated_link,
                                         .listed = entry.listed,
                                         .corrected = entry.corrected && entry.source != 0,
                                         .has_token = entry.listed && has_token(entry),
                                         .in_place = is_in_place(each, survivors),
                                         .repeated = each.entries > 1,
                                         .follows_clock = follows_clock(item, *each.print, poll_),
                                         .dated_alike = dated_alike,
                                         .short_feed = candidates_.size() <= most_in_short_feed,
                                         .regenerates = regenerates,
                                         .all_moved = all_moved,
                                         .alone = meetings.size() == 1,
                                         .in_bulk = alike >= fewest_in_bulk});
      if (likeness != Likeness::none || was_misread(each)) take(each);
      each.candidate->corrected = likeness == Likeness::weak;
    }
  }

  // Values that several have tell none of them apart, unless the two have all in common.
  bool is_ambiguous(const Meeting& each) const {
    const auto& item = each.candidate->fingerprint;
    const auto& entry = *each.print;
    if (item.title == entry.title && item.words == entry.words && item.date == entry.date &&
        (item.link == entry.link || (item.title != 0 && item.words != 0 && item.date != 0)))
      return false;
    // An item that is dated at each request may have left entries behind.
    const bool is_only_listed =
        each.listed_entries == 1 && entries_[each.index].listed && item.date != entry.date;
    return each.items > 1 || (each.entries > 1 && !is_only_listed);
  }

  bool was_misread(const Meeting& each) const {
    return each.candidate->misread_by_first_release && entries_[each.index].revision_version == 1 &&
           entries_[each.index].listed && each.print->title != 0 &&
           hash_of_fields(each.candidate->fingerprint, id | title | date) ==
               hash_of_fields(*each.print, id | title | date);
  }

  Survivors find_survivors() const {
    Survivors survivors;
    std::size_t count = 0;
    for (const auto& each : candidates_) {
      survivors.before_item.push_back(count);
      if (each.match == nullptr || !each.match->listed) continue;
      ++count;
      if (each.fingerprint.date == 0) continue;
      survivors.oldest = std::min(survivors.oldest, each.fingerprint.date);
      survivors.newest = std::max(survivors.newest, each.fingerprint.date);
    }
    count = 0;
    for (std::size_t index = 0; index < entries_.size() && entries_[index].listed; ++index) {
      survivors.before_entry.push_back(count);
      count += matched_[index] ? 1 : 0;
    }
    if (count == 0) survivors.before_entry.clear();
    return survivors;
  }

  // When a feed scrolls, its oldest entry leaves at one end and its newest comes at the other.
  bool is_in_place(const Meeting& each, const Survivors& survivors) const {
    if (each.index >= survivors.before_entry.size()) return false;
    const auto item_date = each.candidate->fingerprint.date;
    return survivors.before_entry[each.index] ==
               survivors.before_item[each.candidate - candidates_.data()] ||
           each.print->date > survivors.oldest || (item_date != 0 && item_date < survivors.newest);
  }

  bool are_dated_alike() const {
    if (candidates_.size() < 2) return false;
    const auto [oldest, newest] = std::ranges::minmax_element(
        candidates_, {}, [](const Candidate& each) { return each.fingerprint.date; });
    return oldest->fingerprint.date != 0 &&
           newest->fingerprint.date - oldest->fingerprint.date < 60;
  }

  void take(const Meeting& meeting) {
    matched_[meeting.index] = true;
    meeting.candidate->match = &entries_[meeting.index];
    const auto& item = meeting.candidate->fingerprint;
    const bool same_guid = item.id == meeting.print->id;
    const bool same_link = item.link == meeting.print->link;
    (same_guid && item.id != 0) || same_link ? ++kept_address_ : ++readdressed_;
    kept_guid_ += same_guid ? 1 : 0;
    regenerated_ += !same_guid && same_link ? 1 : 0;
  }

  std::vector<Candidate>& candidates_;
  const std::vector<SeenEntry>& entries_;
  const PollTime& poll_;
  std::vector<bool> matched_;
  std::vector<Related> related_;
  std::unordered_map<std::uint32_t, std::uint32_t> words_by_body_;
  // These four count matches.
  std::size_t kept_address_ = 0;  // with the same GUID or link
  std::size_t readdressed_ = 0;
  std::size_t kept_guid_ = 0;
  std::size_t regenerated_ = 0;  // with a new GUID at the same link
};

}  // namespace

std::vector<bool> match_candidates(std::vector<Candidate>& candidates, const ParsedFeed& feed,
                                   const std::vector<SeenEntry>& entries, const PollTime& poll) {
  return Matcher{candidates, entries, poll}.run(feed);
}

bool follows_clock(const Fingerprint& now, const Fingerprint& then, const PollTime& poll) {
  const auto advance = 1s * now.date - 1s * then.date;
  // A daily notice that is polled daily moves on by as much, but is not dated now.
  const bool is_now = std::chrono::abs(1s * now.date - poll.now.time_since_epoch()) < 15min;
  return poll.previous && advance > 0s && then.date != 0 && (is_now || advance < 20h) &&
         std::chrono::abs(advance - (poll.now - *poll.previous)) < 2min;
}

}  // namespace serene
