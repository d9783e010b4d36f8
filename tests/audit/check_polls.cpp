#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/audit/checks.hpp"
#include "tests/audit/pushes.hpp"

namespace audit {
namespace {

struct Validators {
  std::string etag;
  std::string last_modified;
  auto operator<=>(const Validators&) const = default;
};

// R7: a tag that Apache has marked may be followed by its plain form.
std::string tag_in(const std::string& condition) {
  const auto mark = condition.find("-gzip\", ");
  const auto stem = condition.substr(0, mark);
  return condition == stem + "-gzip\", " + stem + "\"" ? stem + "-gzip\"" : condition;
}

Validators validators_in(const Request& request) {
  return {tag_in(header(request.headers, "if-none-match")),
          header(request.headers, "if-modified-since")};
}

std::string http_date(Seconds time) {
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(static_cast<std::time_t>(time)));
}

// Whether a date is later than the answer's own. Without one, the clocks may differ by an hour.
bool is_after(const std::string& date, const Request& answer) {
  const auto sent = read_date(header(answer.response_headers, "date"));
  return read_date(date) > sent.value_or(answer.end + hour);
}

// R7: a 200 replaces both, and a 304 those that it carries. Gives all that the bot may hold then.
std::set<Validators> validators_after(const Request& answer, const Validators& sent) {
  if (answer.status == 304 && is_after(sent.last_modified, answer)) return {{sent.etag, ""}};
  Validators given{header(answer.response_headers, "etag"),
                   header(answer.response_headers, "last-modified")};
  if (answer.status == 304 && given.etag.empty()) given.etag = sent.etag;
  if (answer.status == 304 && given.last_modified.empty()) given.last_modified = sent.last_modified;
  if (!is_after(given.last_modified, answer)) return {given};
  // P3: such a Last-Modified is not valid, and the Date goes in its place.
  if (const auto date = header(answer.response_headers, "date"); read_date(date))
    return {{given.etag, date}};
  // So does the time at which the bot has taken the answer in.
  std::set<Validators> possible;
  for (int late = 0; late <= 3; ++late) possible.insert({given.etag, http_date(answer.end + late)});
  return possible;
}

// Follows one feed through its visits.
class Polls {
 public:
  Polls(const Evidence& evidence, Findings& findings)
      : evidence_{evidence}, findings_{findings}, pushes_{evidence} {}

  void check(const Visit& visit) {
    if (visit.purpose == Purpose::check) return;
    if (evidence_.had_setback(visit.subject,
                              {std::exchange(last_at_, visit.at()), visit.last().at}))
      go_back(visit);
    if (visit.purpose == Purpose::preview) return check_preview(visit);
    note_imports(visit);
    if (knew_of_previous(visit.decided())) check_waits(visit);
    check_validators(visit);
    previous_ = &visit;
    if (visit.concluded()) note_outcome(visit);
  }

 private:
  void go_back(const Visit& visit) {
    const auto since = last_success_ == nullptr ? 0 : last_success_->at();
    if (early(visit, std::max({backoff_until_, retry_at_, since + evidence_.setup.min_interval})) ||
        !possible_.contains(validators_in(visit.last())))
      findings_.excuse("its shard was given up", *visit.hops.front());
    possible_ = ever_possible_;
    failures_ = 0;
    backoff_until_ = retry_at_ = 0;
    last_success_ = last_preview_ = nullptr;
    pushes_.go_back();
  }

  // The imports that may have given the feed an ETag since the last visit.
  void note_imports(const Visit& visit) {
    for (const Call* call : evidence_.calls_about(visit.subject)) {
      if (call->etag.empty() || call->at > visit.at() || !may_have_worked(*call)) continue;
      if (previous_ != nullptr && at_work_until(*call) < previous_->at()) continue;
      possible_.insert({call->etag, ""});
      imported_ = true;
    }
  }

  bool knew_of_previous(Seconds decided) const {
    return previous_ == nullptr || previous_->at() <= decided;
  }

  bool early(const Visit& visit, Seconds due) const {
    return visit.at() + evidence_.setup.tolerance < due;
  }

  bool called_since(const Visit* earlier, const char* name, const Visit& visit) const {
    return earlier != nullptr && evidence_.called(name, visit.subject, earlier->at(), visit.at());
  }

  void check_waits(const Visit& visit) {
    const auto report = [&](const char* promise, Seconds due, const std::string& why) {
      findings_.broken(promise, *visit.hops.front(),
                       fmt::format("{:.3f} s too soon after {}", due - visit.at(), why));
    };
    // R10: a 410 ends the polls, and whoever asks for the feed again starts them anew.
    const auto* gone = std::exchange(gone_, nullptr);
    for (const auto* name : {"refresh", "subscribe", "unsubscribe"}) {
      if (called_since(gone, name, visit)) backoff_until_ = 0;
    }
    if (gone != nullptr && visit.purpose == Purpose::first_add) last_success_ = nullptr;
    // Failures count on through an unsubscription only while their wait lasts.
    if (called_since(previous_, "unsubscribe", visit) && !early(visit, backoff_until_))
      failures_ = 0;
    if (early(visit, backoff_until_)) {
      report("P9", backoff_until_, fmt::format("{} failures in a row", failures_));
    } else if (early(visit, retry_at_)) {
      report("P10", retry_at_, "a 429 with Retry-After");
    } else if (last_success_ != nullptr && (!imported_ || visit.purpose != Purpose::first_add)) {
      const auto since = last_success_->at();
      const auto due = since + evidence_.min_interval(visit.subject, {since, visit.at()});
      if (early(visit, due) && !called_since(last_success_, "refresh", visit) &&
          !called_since(last_success_, "unsubscribe", visit) && !pushes_.explain(visit)) {
        report("P15", due, "a fetch that serves every subscriber");
      }
    }
    if (previous_ != nullptr && previous_->last().status == 304 && previous_ != last_success_ &&
        early(visit, previous_->at() +
                         evidence_.min_interval(visit.subject, {previous_->at(), visit.at()})))
      findings_.excuse("a 304 was forgotten", previous_->last());
  }

  void check_validators(const Visit& visit) {
    const auto& request = visit.last();
    const auto sent = validators_in(request);
    if (visit.purpose == Purpose::first_add || called_since(previous_, "unsubscribe", visit)) {
      possible_.insert(Validators{});
    }
    if (request.url == validated_url_ && !possible_.contains(sent) &&
        (visit.last_held == 0 || previous_ == nullptr ||
         previous_->last().at <= visit.last_decided())) {
      findings_.broken(
          "P3", request,
          fmt::format("sent {:?} and {:?}, not {:?} and {:?}", sent.etag, sent.last_modified,
                      possible_.rbegin()->etag, possible_.rbegin()->last_modified));
    }
    ever_possible_.insert(possible_.begin(), possible_.end());
    if (!succeeded(visit)) return;

    // R7: if the first answer of another URL is forgotten, there is nothing to send to that URL.
    if (request.url != validated_url_) possible_.insert(Validators{});
    if (is_kept(visit)) possible_.clear();
    possible_.merge(validators_after(request, sent));
    ever_possible_.insert(possible_.begin(), possible_.end());
    validated_url_ = request.url;
  }

  // Whether the bot has no excuse for not remembering the answer.
  bool is_kept(const Visit& visit) const {
    if (evidence_.may_be_forgotten(visit)) return false;
    if (visit.purpose == Purpose::poll) {
      return evidence_.subscribed(visit.subject, visit.last().end) == Subscribed::yes;
    }
    return std::ranges::any_of(evidence_.log.calls, [&](const Call& call) {
      return call.at <= visit.at() && visit.at() <= call.end && call.url == visit.subject &&
             call.name == "subscribe" && call.error.empty();
    });
  }

  void note_outcome(const Visit& visit) {
    const auto& answer = visit.last();
    if (succeeded(visit)) {
      failures_ = 0;
      const bool asked_for = called_since(last_success_, "refresh", visit);
      if (called_since(last_success_, "unsubscribe", visit)) pushes_.start_anew();
      pushes_.note_success(visit, asked_for, is_kept(visit));
      if (is_kept(visit)) last_success_ = &visit;
      if (is_kept(visit) && answer.feed) imported_ = false;
    } else if (visit.purpose == Purpose::poll && is_kept(visit)) {
      findings_.count("failed polls");
      backoff_until_ = answer.end + std::min(15 * minute * std::pow(2, failures_++), day);
      if (answer.status == 410) gone_ = &visit;
      if (answer.status == 429) {
        retry_at_ = answer.end + std::min(retry_after(answer).value_or(0), 30 * day);
      }
    }
  }

  void check_preview(const Visit& visit) {
    if (evidence_.may_be_poll(visit) && succeeded(visit)) {
      possible_.merge(validators_after(visit.last(), {}));
      if (visit.last().url != validated_url_) possible_.insert(Validators{});
      ever_possible_.insert(possible_.begin(), possible_.end());
      failures_ = 0;
    }
    if (evidence_.may_be_poll(visit)) return;
    if (last_preview_ != nullptr && last_preview_->at() <= visit.decided() &&
        early(visit, last_preview_->at() + day) &&
        !called_since(last_preview_, "unsubscribe", visit)) {
      findings_.broken("P15", *visit.hops.front(), "a preview fetched entries that were stored");
    }
    const auto& feed = visit.last().feed;
    if (feed && !feed->entries.empty() && !evidence_.may_be_forgotten(visit)) {
      last_preview_ = &visit;
    }
  }

  const Evidence& evidence_;
  Findings& findings_;
  Pushes pushes_;
  std::set<Validators> possible_{Validators{}};
  std::set<Validators> ever_possible_{Validators{}};
  bool imported_ = false;  // with an ETag, so that it may have no entries though its polls succeed
  Seconds last_at_ = INFINITY;
  std::string validated_url_;
  int failures_ = 0;
  Seconds backoff_until_ = 0;
  Seconds retry_at_ = 0;
  const Visit* previous_ = nullptr;
  const Visit* gone_ = nullptr;
  const Visit* last_success_ = nullptr;
  const Visit* last_preview_ = nullptr;
};

// A preview of a subscribed feed looks like a poll to its publisher, but not to the consumer.
void check_preview_call(const Evidence& evidence, const Call& call, Findings& findings) {
  const auto visits = evidence.feed_visits.find(call.url);
  if (visits == evidence.feed_visits.end()) return;
  if (evidence.subscribed(call.url, call.at) != Subscribed::yes) return;
  const bool stored = std::ranges::any_of(visits->second, [&](const Visit* visit) {
    const auto& answer = visit->last();
    return answer.end < call.at && answer.feed && !answer.feed->entries.empty() &&
           (visit->purpose == Purpose::poll || visit->purpose == Purpose::first_add) &&
           !evidence.may_be_forgotten(*visit) &&
           !evidence.had_setback(call.url, {visit->at(), call.end}) &&
           !evidence.called("unsubscribe", call.url, visit->at(), call.end);
  });
  if (stored) findings.broken("P15", call.at, call.url, "a preview ignored the stored entries");
}

}  // namespace

bool succeeded(const Visit& feed_visit) {
  return feed_visit.last().feed || feed_visit.last().status == 304;
}

void check_polls(const Evidence& evidence, Findings& findings) {
  for (const auto& [feed, visits] : evidence.feed_visits) {
    Polls polls{evidence, findings};
    for (const Visit* visit : visits) polls.check(*visit);
  }
  for (const auto& call : evidence.log.calls) {
    if (!call.from_store && call.error.empty()) check_preview_call(evidence, call, findings);
  }
}

}  // namespace audit
