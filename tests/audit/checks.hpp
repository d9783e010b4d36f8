#pragma once

#include <fmt/format.h>

#include "tests/audit/evidence.hpp"

namespace audit {

class Findings {
 public:
  void broken(std::string promise, Seconds at, std::string url, std::string what) {
    verdict.violations.push_back({std::move(promise), at, std::move(url), std::move(what)});
  }

  void broken(std::string promise, const Request& request, std::string what) {
    broken(std::move(promise), request.at, request.url, std::move(what));
  }

  void count(const std::string& name) { ++verdict.counts[name]; }
  // Notes that a fault has spared the request from some check.
  void excuse(const std::string& why, const Request& request) {
    count("allowance: " + why);
    excused.insert(&request);
  }

  std::set<const Request*> excused;
  Verdict verdict;
};

void check_identity(const Evidence& evidence, Findings& findings);    // P1, P2, P17
void check_signatures(const Evidence& evidence, Findings& findings);  // P16
void check_spacing(const Evidence& evidence, Findings& findings);     // R1, R2, P11, P13
void check_addresses(const Evidence& evidence, Findings& findings);   // R18
void check_disallow(const Evidence& evidence, Findings& findings);    // P11, P12, P14
void check_polls(const Evidence& evidence, Findings& findings);       // P3, P9, P10, P15
void check_pages(const Evidence& evidence, Findings& findings);       // P4, P6, P7, P8
void check_icons(const Evidence& evidence, Findings& findings);       // P5
void check_hubs(const Evidence& evidence, Findings& findings);        // P2
void check_delivery(const Evidence& evidence, Findings& findings);
void check_shown(const Evidence& evidence, Findings& findings);
void check_private_feeds(const Evidence& evidence, Findings& findings);
void check_tokens(const Evidence& evidence, Findings& findings);
void check_losses(const Evidence& evidence, Findings& findings);
void check_progress(const Evidence& evidence, Findings& findings);
void check_ready_polls(const Evidence& evidence, Findings& findings);
void check_unready(const Evidence& evidence, Findings& findings);
void check_commands(const Evidence& evidence, Findings& findings);
void check_blame(const Evidence& evidence, Findings& findings);  // R3
// It comes last, since it counts what the others have excused.
void check_allowances(const Evidence& evidence, Findings& findings);

bool succeeded(const Visit& feed_visit);
// Whether the consumer need not get an entry that the bot had at that time: an import had said that
// it was known, or its private feed has been unsubscribed since.
bool is_waived(const Evidence& evidence, const std::string& feed, const std::string& id,
               const std::string& title, Seconds at);
// Until a feed's next poll, after so many failures in a row and a Retry-After (R9, R10).
Seconds longest_wait(const Setup& setup, int failures, Seconds asked_for);

}  // namespace audit
