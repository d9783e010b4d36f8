#include "formats/identity/identity.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "formats/feed/limits.hpp"
#include "formats/identity/causes.hpp"
#include "formats/identity/hashes.hpp"
#include "formats/identity/likeness.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t fewest_remembered = 500;  // of the entries that are no longer listed
constexpr std::size_t most_traces = 2000;

std::uint32_t seconds_of(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(seconds, 0, std::numeric_limits<std::uint32_t>::max()));
}

Candidate candidate_for(const Item& item, std::size_t index, std::uint64_t body,
                        RevisionRule revision_of) {
  const Fingerprint fingerprint{hash_of_link(item.id),
                                static_cast<std::uint32_t>(hash_of_link(item.url)),
                                static_cast<std::uint32_t>(hash_of(item.title.text)),
                                static_cast<std::uint32_t>(body),
                                seconds_of(item.published.value_or(item.updated.value_or(Time{}))),
                                static_cast<std::uint32_t>(hash_of_page(item.url))};
  return {index, fingerprint, revision_of(item, body), item.misread_by_first_release};
}

std::vector<Candidate> distinct_items(const ParsedFeed& feed, std::span<const RevisionRule> rules) {
  std::vector<Candidate> candidates;
  std::unordered_set<std::uint64_t> met;
  for (std::size_t index = 0; index < feed.items.size(); ++index) {
    const auto& item = feed.items[index];
    const auto body = hash_of_body(item);
    const auto candidate = candidate_for(item, index, body, rules.back());
    const auto& print = candidate.fingerprint;
    // Repeats are told by the first rule, so that a new rule splits no entry in two.
    const auto content = rules.front()(item, body);
    auto whole = combined({print.id, print.date, content, hash_of(item.image_url)});
    for (const auto& file : item.enclosures) whole = combined({whole, hash_of(file.url)});
    if (met.insert(whole).second) candidates.push_back(candidate);
  }
  return candidates;
}

// A key comes from the item alone where it can, so that a node that has lost its memory gives the
// same one.
class KeyMaker {
 public:
  KeyMaker(const Seen& before, const std::vector<Candidate>& candidates) {
    taken_.reserve(before.entries.size() + candidates.size());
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

bool has_moved(const Fingerprint& now, const Fingerprint& then) {
  return then.page == 0 ? now.link != then.link : now.page != then.page;
}

// A stored revision is compared under the rule that made it, so a new rule announces nothing.
bool is_edited(const Candidate& candidate, const Item& item, std::span<const RevisionRule> rules) {
  const auto& seen = *candidate.match;
  const auto& now = candidate.fingerprint;
  const auto& then = seen.fingerprint;
  const auto version = seen.revision_version;
  const bool is_rewritten = now.title != then.title || now.body != then.body;
  if (version == 1 && item.misread_by_first_release) return false;
  // A link that changes twice in a row has a token in its path.
  if (seen.just_moved && has_moved(now, then)) return is_rewritten;
  if (version == rules.size()) return seen.revision != in_hex(candidate.revision);
  if (version >= 1 && version < rules.size()) {
    return seen.revision != in_hex(rules[version - 1](item, hash_of_body(item)));
  }
  // The rule is from a newer release. The fingerprints still show most edits.
  return is_rewritten || has_moved(now, then);
}

// Enough to know a forgotten entry again: its date, above a hash of its link and title.
std::uint64_t trace_of(const Fingerprint& print) {
  const auto heading = combined({print.link, print.title, print.title == 0 ? print.body : 0});
  return (std::uint64_t{print.date} << 32U) | static_cast<std::uint32_t>(heading);
}

Novelty novelty_of_unmatched(const Fingerprint& print, const Seen& before) {
  const bool traced = print.date != 0 && std::ranges::binary_search(before.traces, trace_of(print));
  return traced ? Novelty::none : Novelty::added;
}

bool is_dated_among_forgotten(const Fingerprint& print, const Seen& before) {
  return print.date != 0 && print.date >= before.forgotten_from &&
         print.date <= before.forgotten_until;
}

// An application knows an ID as its event gave it.
std::uint64_t hash_of_known(std::string_view id) {
  return hash_of_link(id_within_limit(id));
}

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
  }
}

}  // namespace

EntryMatches match_entries(const Seen& before, const ParsedFeed& feed, Time now,
                           std::span<const RevisionRule> rules) {
  auto candidates = distinct_items(feed, rules);
  const auto related = related_entries(candidates, before.entries);
  const auto matched = match_candidates(candidates, before.entries, related);

  EntryMatches result;
  auto& seen = result.seen;
  seen = {{},
          before.forgotten_from,
          before.forgotten_until,
          std::max(before.longest_listing, static_cast<std::uint32_t>(candidates.size())),
          before.traces,
          candidates.empty() ? before.known_ids : std::vector<std::string>{},
          before.unknown_fields};
  seen.entries.reserve(candidates.size() + before.entries.size());
  std::unordered_set<std::uint64_t> known;
  for (const auto& id : before.known_ids) known.insert(hash_of_known(id));
  known.erase(0);
  KeyMaker keys{before, candidates};
  std::optional<CauseOfNew> cause_of_new;
  for (const auto& candidate : candidates) {
    const auto* match = candidate.match;
    auto novelty = novelty_of_unmatched(candidate.fingerprint, before);
    const auto& item = feed.items[candidate.item];
    if (match != nullptr) {
      novelty = is_edited(candidate, item, rules) ? Novelty::updated : Novelty::none;
    } else if (!known.empty() &&
               known.contains(hash_of_known(item.id.empty() ? item.url : item.id))) {
      novelty = Novelty::none;
      if (const auto date = item.published ? item.published : item.updated)
        result.oldest_known = std::min(*date, result.oldest_known.value_or(*date));
    }
    auto& entry = seen.entries.emplace_back(
        match != nullptr ? *match : SeenEntry{keys.key_for(candidate.fingerprint)});
    const bool was_listed = std::exchange(entry.listed, true);
    entry.revision = in_hex(candidate.revision);
    entry.revision_version = static_cast<std::uint32_t>(rules.size());
    entry.just_moved = match != nullptr && has_moved(candidate.fingerprint, match->fingerprint);
    entry.fingerprint = candidate.fingerprint;
    result.by_item.push_back({candidate.item, entry.key, entry.revision, novelty, !was_listed,
                              match != nullptr && match->revision_version < rules.size()});
    result.by_item.back().maybe_forgotten =
        match == nullptr && is_dated_among_forgotten(candidate.fingerprint, before);
    auto& cause = result.by_item.back().cause;
    if (novelty == Novelty::updated)
      cause = cause_of_update(candidate.fingerprint, match->fingerprint);
    if (novelty == Novelty::added)
      cause = (cause_of_new ? *cause_of_new
                            : cause_of_new.emplace(before, related))(candidate.fingerprint);
  }
  add_unlisted(result, before, matched);
  forget_excess(seen, candidates.size(), now);
  return result;
}

}  // namespace serene
