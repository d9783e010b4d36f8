#include <fmt/format.h>

#include <utility>

#include "tests/audit/checks.hpp"

// A run in which much is excused proves little.
namespace audit {
namespace {

// Whether what the bot did next shows that it had no need to forget the answer.
bool was_remembered(const Visit& visit, const Visit* next) {
  const auto& answer = visit.last();
  if (!is_feed(visit.purpose)) return next == nullptr;
  // A 304 tells only when not to poll again, and check_polls notes a poll that comes sooner.
  if (answer.status == 304) return true;
  const auto comes_back = [&](const char* validator, const char* condition) {
    const auto given = header(answer.response_headers, validator);
    return !given.empty() && header(next->last().headers, condition) == given;
  };
  return answer.feed && next != nullptr &&
         (comes_back("etag", "if-none-match") || comes_back("last-modified", "if-modified-since"));
}

}  // namespace

void check_allowances(const Evidence& evidence, Findings& findings) {
  std::map<std::string, const Visit*> next;  // by subject
  for (auto visit = evidence.visits.rbegin(); visit != evidence.visits.rend(); ++visit) {
    if (was_remembered(*visit, std::exchange(next[visit->subject], &*visit)) || !visit->concluded())
      continue;
    if (const auto why = evidence.why_forgotten(*visit); !why.empty())
      findings.excuse("may be forgotten: " + why, visit->last());
  }
  findings.verdict.counts["requests with an allowance"] = findings.excused.size();
  const auto share =
      static_cast<double>(findings.excused.size()) / static_cast<double>(evidence.hops.size());
  if (share > evidence.setup.most_excused) {
    findings.broken("allowances", 0, "",
                    fmt::format("they cover {:.1f}% of the requests, so the run proves too little",
                                100 * share));
  }
}

}  // namespace audit
