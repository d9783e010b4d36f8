#include "formats/identity/identity.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "formats/feed/limits.hpp"
#include "formats/identity/causes.hpp"
#include "formats/identity/hashes.hpp"
#include "formats/identity/matcher.hpp"
#include "formats/identity/revisions.hpp"

namespace serene {
namespace {

constexpr std::size_t fewest_remembered = 500;  // of the entries that are no longer listed
constexpr std::size_t most_traces = 2000;
constexpr std::size_t fewest_in_archive = 3;
constexpr Duration youngest_in_archive = 7 * one_day;

// A key comes from the item alone where it can, so that a node that has lost its memory gives the
// same one.
class KeyMaker {
 public:
  KeyMaker(const Seen& before, const std::vector<Candidate>& candidates) {
    if (std::ranges::all_of(candidates, &Candidate::match)) return;
    taken_.reserve(before.entries.size() + candidates.size());
    for (const auto& entry : before.entries) taken_.insert(whole_number(entry.key, 16).value_or(0));
    for (const auto& candidate : candidates) ++items_with_id_[candidate.fingerprint.id];
  }

  std::string key_for(const Fingerprint& print) {
    if (print.id != 0 && items_with_id_[print.id] == 1 && claim(print.id)) return in_hex(print.id);
    // Link and title are enough to tell most items apart, and then an edit leaves the key alone.
    const auto heading = combined({print.id, print.link, print.title, print.date});
    if (print.title != 0 && claim(heading)) return in_hex(heading);
    const auto whole = combined({heading, is_bare(print) ? print.stem : print.body});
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

// Enough to know a forgotten entry again: its date, above a hash of its link and title.
std::uint64_t trace_of(const Fingerprint& print) {
  const auto heading = combined({print.link, print.title, print.title == 0 ? print.body : 0});
  return (std::uint64_t{print.date} << 32U) | static_cast<std::uint32_t>(heading);
}

bool has_left_trace(const Fingerprint& print, const Seen& before) {
  return print.date != 0 && std::ranges::binary_search(before.traces, trace_of(print));
}

bool is_dated_among_forgotten(const Fingerprint& print, const Seen& before) {
  return print.date != 0 && print.date >= before.forgotten_from &&
         print.date <= before.forgotten_until;
}

// The items that an import said are known.
class KnownItems {
 public:
  KnownItems(const Seen& before, const ParsedFeed& feed) : until_{before.known_until} {
    for (const auto& id : before.known_ids) ids_.insert(hash_of_known(id));
    ids_.erase(0);
    if (ids_.empty()) return;
    for (const auto& item : feed.items) ++items_with_link_[hash_of_known(item.url)];
  }

  bool has(const Item& item) const {
    const auto date = item.published ? item.published : item.updated;
    if (date && date <= until_) return true;
    if (ids_.empty()) return false;
    // A link that several items share does not say which of them is known.
    const auto link = hash_of_known(item.url);
    return ids_.contains(hash_of_known(item.id)) ||
           (ids_.contains(link) && (item.id.empty() || items_with_link_.at(link) == 1));
  }

 private:
  // An application knows an ID as its event gave it, and may have cleaned a link of its trackers.
  static std::uint64_t hash_of_known(std::string_view id) {
    const auto whole = id_within_limit(id);
    std::string_view rest = whole;
    const auto fragment = rest.substr(std::min(rest.find('#'), rest.size()));
    rest.remove_suffix(fragment.size());
    std::string cleaned{take_through(rest, "?")};
    while (!rest.empty()) {
      const auto parameter = take_through(rest, "&");
      if (!parameter.starts_with("utm_")) cleaned.append("?").append(parameter);
    }
    return hash_of_link(cleaned.append(fragment));
  }

  std::optional<Time> until_;
  std::unordered_set<std::uint64_t> ids_;
  std::unordered_map<std::uint64_t, std::size_t> items_with_link_;
};

// The entries that have been unlisted longest leave only a trace, and the oldest traces only the
// span of their dates. A date counts only if it is older than nine in ten of those kept: in a feed
// whose dates are wrong or all the same, it would otherwise hide real news.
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
    const auto& print = seen.entries[index].fingerprint;
    if (print.date != 0 && print.date < horizon) seen.traces.push_back(trace_of(print));
  }
  seen.entries.resize(kept);
  auto& traces = seen.traces;
  std::ranges::sort(traces);
  traces.erase(std::unique(traces.begin(), traces.end()), traces.end());
  if (traces.size() <= most_traces) return;
  const auto first_kept = traces.end() - most_traces;
  const auto date_of = [](std::uint64_t trace) { return static_cast<std::uint32_t>(trace >> 32U); };
  if (seen.forgotten_from == 0 || date_of(traces.front()) < seen.forgotten_from)
    seen.forgotten_from = date_of(traces.front());
  seen.forgotten_until = std::max(seen.forgotten_until, date_of(*(first_kept - 1)));
  traces.erase(traces.begin(), first_kept);
}

void add_unlisted(EntryMatches& result, const Seen& before, const std::vector<bool>& matched) {
  for (std::size_t index = 0; index < before.entries.size(); ++index) {
    if (matched[index]) continue;
    auto& entry = result.seen.entries.emplace_back(before.entries[index]);
    if (entry.listed) result.delisted.push_back(entry.key);
    entry.listed = false;
    entry.written.reset();
  }
}

// Several unknown items that are older than most known ones are an archive. One is a backdated
// post.
void mark_archive(EntryMatches& result, const Seen& before, Time now) {
  std::vector<std::uint32_t> dates;
  for (const auto& entry : before.entries) {
    if (entry.listed && entry.fingerprint.date != 0) dates.push_back(entry.fingerprint.date);
  }
  if (dates.empty()) return;
  std::ranges::sort(dates);
  const auto horizon =
      std::min<Duration>(1s * dates[(dates.size() - 1) / 2],
                         1s * std::min(dates.back(), seconds_of(now)) - youngest_in_archive);
  std::vector<ItemMatch*> old;
  for (std::size_t index = 0; index < result.by_item.size(); ++index) {
    const auto date = result.seen.entries[index].fingerprint.date;
    if (result.by_item[index].is_new && date != 0 && 1s * date < horizon)
      old.push_back(&result.by_item[index]);
  }
  if (old.size() < fewest_in_archive) return;
  for (auto* match : old) match->backfill = true;
}

// What a document does to its recognised items as a whole.
class Habits {
 public:
  Habits(const std::vector<Candidate>& candidates, const PollTime& poll) : poll_{poll} {
    for (const auto& each : candidates) {
      if (each.match == nullptr) continue;
      const auto& then = each.match->fingerprint;
      ++matched_;
      newest_ = std::max(newest_, then.date);
      redated_ += each.fingerprint.date != then.date ? 1 : 0;
      requeried_ +=
          each.fingerprint.link != then.link && each.fingerprint.page == then.page ? 1 : 0;
    }
  }

  Redating redating_of(const Fingerprint& now, const Fingerprint& then, const Item& item) const {
    if (now.date == then.date || (redated_ > 1 && 2 * redated_ > matched_) ||
        follows_clock(now, then, poll_))
      return Redating::none;
    // One that moves on by a year had last year's number.
    const auto advance = 1s * now.date - 1s * then.date;
    const bool forward =
        then.date != 0 && advance > 0s &&
        (std::chrono::abs(advance - 365 * one_day) > 2 * one_day || !item.published);
    return forward && (now.date > newest_ || !item.published) ? Redating::bumped
                                                              : Redating::corrected;
  }

  bool has_new_query_for_all() const { return 2 * requeried_ > matched_; }

 private:
  const PollTime& poll_;
  std::size_t matched_ = 0;
  std::size_t redated_ = 0;
  std::size_t requeried_ = 0;
  std::uint32_t newest_ = 0;
};

ItemMatch match_for(const Candidate& candidate, const Item& item, const Habits& habits) {
  const auto& entry = *candidate.match;
  const bool is_current = entry.revision_version == revision_version;
  return {.item = candidate.item,
          .unchanged = is_current && entry.listed && entry.source == candidate.source,
          .cause = !is_current && is_edited_by_its_own_rule(entry, candidate.fingerprint, item)
                       ? "a change since another release stored it"
                       : "",
          .redating = habits.redating_of(candidate.fingerprint, entry.fingerprint, item),
          .new_query_for_all = habits.has_new_query_for_all()};
}

std::optional<ItemBytes> written_of(const Candidate& candidate, const Item& item,
                                    const Setting& setting) {
  if (item.written == 0) return std::nullopt;
  return ItemBytes{
      item.written,    setting.of(item, candidate.source), candidate.content,
      candidate.timed, candidate.has_dated_link,           candidate.misread_by_first_release};
}

Seen without_entries(const Seen& before, std::size_t listed) {
  return {{},
          before.forgotten_from,
          before.forgotten_until,
          std::max(before.longest_listing, static_cast<std::uint32_t>(listed)),
          before.traces,
          listed == 0 ? before.known_ids : std::vector<std::string>{},
          listed == 0 ? before.known_until : std::nullopt,
          before.unknown_fields};
}

}  // namespace

EntryMatches match_entries(const Seen& before, const ParsedFeed& feed, const PollTime& poll) {
  auto candidates = distinct_items(feed, before);
  const auto matched = match_candidates(candidates, feed, before.entries, poll);

  EntryMatches result{without_entries(before, candidates.size())};
  result.seen.entries.reserve(candidates.size() + before.entries.size());
  const KnownItems known{before, feed};
  const Habits habits{candidates, poll};
  KeyMaker keys{before, candidates};
  const Setting setting{feed};
  std::optional<CauseOfNew> cause_of_new;
  for (const auto& candidate : candidates) {
    const auto& item = feed.items[candidate.item];
    const auto& print = candidate.fingerprint;
    ItemMatch match{candidate.item};
    if (candidate.match != nullptr) {
      match = match_for(candidate, item, habits);
    } else if (known.has(item)) {
      if (const auto date = item.published ? item.published : item.updated)
        result.oldest_known = std::min(*date, result.oldest_known.value_or(*date));
    } else if (!has_left_trace(print, before)) {
      match.is_new = true;
      match.backfill = is_dated_among_forgotten(print, before);
      match.cause = (cause_of_new ? *cause_of_new : cause_of_new.emplace(before))(print);
    }
    result.by_item.push_back(std::move(match));
    auto& entry = result.seen.entries.emplace_back(
        candidate.match != nullptr ? *candidate.match : SeenEntry{keys.key_for(print)});
    entry.listed = true;
    entry.corrected = candidate.corrected || (entry.corrected && entry.source != 0);
    entry.source = candidate.source;
    entry.fingerprint = print;
    entry.written = written_of(candidate, item, setting);
  }
  mark_archive(result, before, poll.now);
  add_unlisted(result, before, matched);
  forget_excess(result.seen, candidates.size(), poll.now);
  return result;
}

}  // namespace serene
