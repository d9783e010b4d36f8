#include "formats/identity/edits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "formats/identity/hashes.hpp"
#include "formats/identity/look.hpp"
#include "formats/identity/revisions.hpp"

namespace serene {
namespace {

struct AspectRule {
  std::string_view name;
  std::uint32_t changes_announced;  // in a row
};

// By Aspect. The likelier a change is to be a person's work, the longer it is believed.
constexpr std::array<AspectRule, aspect_count> rules{{{"text", 20},
                                                      {"text", 4},
                                                      {"links or pictures", 2},
                                                      {"enclosures or other files", 2},
                                                      {"link", 2},
                                                      {"link", 2},
                                                      {"pictures' queries", 0},
                                                      {"date", 2}}};

constexpr std::uint32_t returns_announced = 2;
// Each of two caches may answer several polls in a row, and a session's token may last as long.
constexpr std::uint32_t polls_to_settle_alternation = 6;
constexpr std::size_t versions_remembered = 3;

std::size_t index_of(Aspect aspect) {
  return static_cast<std::size_t>(aspect);
}

bool is_held(const Churn& churn, const SeenEntry& seen) {
  return index_of(churn.aspect) < seen.look.size() &&
         churn.announced != seen.look[index_of(churn.aspect)];
}

void note_announcement(SeenEntry& seen) {
  for (auto& churn : seen.churn) {
    if (is_held(churn, seen)) churn.announced = seen.look[index_of(churn.aspect)];
  }
}

const Churn& note_change(SeenEntry& seen, Aspect aspect, std::uint32_t hash, std::uint32_t poll) {
  const auto before = std::exchange(seen.look[index_of(aspect)], hash);
  const auto found = std::ranges::find(seen.churn, aspect, &Churn::aspect);
  auto& churn = found == seen.churn.end() ? seen.churn.emplace_back(Churn{aspect, before}) : *found;
  churn.alternates = std::ranges::count(churn.former, hash) > 0;
  churn.changes = churn.alternates || poll - churn.poll <= 1 ? churn.changes + 1 : 1;
  churn.poll = poll;
  std::erase(churn.former, hash);
  if (churn.former.size() == versions_remembered) churn.former.erase(churn.former.begin());
  churn.former.push_back(before);
  return churn;
}

bool is_believed(const Churn& churn, const ItemMatch& match) {
  if (churn.aspect == Aspect::query && match.new_query_for_all) return false;
  const auto allowed = rules.at(index_of(churn.aspect)).changes_announced;
  if (churn.alternates) return churn.changes <= std::min(allowed, returns_announced);
  // A publisher that redates one item says that it has edited it.
  return churn.changes <= allowed ||
         (match.redating != Redating::none && churn.aspect <= Aspect::text);
}

}  // namespace

std::string note_version(SeenEntry& seen, Entry& entry, const ItemMatch& match,
                         std::uint32_t poll) {
  auto look = look_of(entry);
  std::uint64_t revision = 0;
  for (const auto hash : look) revision = combined({revision, hash});
  entry.revision = seen.revision = in_hex(revision);
  if (std::exchange(seen.revision_version, revision_version) != revision_version ||
      seen.look.size() != look.size()) {
    seen.look = std::move(look);
    seen.churn.clear();
    return match.is_new ? "" : match.cause;
  }

  std::erase_if(seen.churn, [&](const Churn& churn) {
    return poll - churn.poll > polls_to_settle_alternation && !is_held(churn, seen);
  });
  if (match.redating != Redating::corrected)
    seen.look[index_of(Aspect::date)] = look[index_of(Aspect::date)];
  std::vector<std::string_view> changed;
  for (std::size_t index = 0; index < look.size(); ++index) {
    if (look[index] == seen.look[index]) continue;
    const auto& churn = note_change(seen, static_cast<Aspect>(index), look[index], poll);
    if (is_held(churn, seen) && is_believed(churn, match)) changed.push_back(rules.at(index).name);
  }
  if (changed.empty()) return {};
  note_announcement(seen);
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  return fmt::format("a change of its {}", fmt::join(changed, ", "));
}

SettledEdits take_settled_edits(Seen& seen, std::span<const std::string> delisted,
                                std::uint32_t poll) {
  const std::unordered_set<std::string_view> leaving(delisted.begin(), delisted.end());
  SettledEdits settled;
  for (auto& entry : seen.entries) {
    if (entry.churn.empty()) continue;
    const auto is_due = [&](const Churn& churn) {
      if (!is_held(churn, entry)) return false;
      if (!entry.listed) return churn.aspect <= Aspect::text && leaving.contains(entry.key);
      const bool may_go_on = churn.alternates || churn.aspect == Aspect::query;
      return poll - churn.poll >= (may_go_on ? polls_to_settle_alternation : 1);
    };
    if (std::ranges::any_of(entry.churn, is_due)) {
      settled.keys.push_back(entry.key);
      note_announcement(entry);
    }
    std::erase_if(entry.churn, [&](const Churn& churn) {
      return poll - churn.poll > polls_to_settle_alternation;
    });
    settled.more_are_held |=
        entry.listed &&
        std::ranges::any_of(entry.churn, [&](const auto& each) { return is_held(each, entry); });
  }
  return settled;
}

}  // namespace serene
