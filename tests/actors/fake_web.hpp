#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "net/fetch/transport.hpp"
#include "tests/support/virtual_time.hpp"

namespace serene {

// What a publisher answers.
struct Answer {
  int status = 200;
  Headers headers;
  std::string body;
  Duration takes = 100ms;
  std::optional<ErrorCode> error;  // in place of a response

  Answer with(std::string name, std::string value) const;
  Answer taking(Duration duration) const;
};

// A line of a publisher's log.
struct Visit {
  std::string url;
  std::string host;
  Headers headers;
  std::string bind;
  Time start;
  Time end = end_of_time;
  int status = 0;  // zero unless a response was completed
  std::size_t bytes_read = 0;
  std::string address;
  std::string form;
  bool keeps_connection = false;

  std::string header(std::string_view name) const {
    return std::string{header_value(headers, name)};
  }
};

using Visits = std::vector<Visit>;

// Scripted publishers in virtual time. What has no script is a 404.
class FakeWeb final : public Transport {
 public:
  using Script = std::function<Answer(const Visit&)>;

  explicit FakeWeb(VirtualTime& time) : time_{time} {}

  void serve(const std::string& url, Answer answer);
  // One answer a request; the last one stays.
  void serve_in_turn(const std::string& url, std::vector<Answer> answers);
  // For every URL with this prefix that `serve` has not named.
  void serve_under(const std::string& prefix, Script script);
  void serve_under(const std::string& prefix, const Answer& answer);

  Visits visits(std::string_view url) const;
  Visits visits_under(std::string_view prefix) const;
  std::size_t count(std::string_view url) const { return visits(url).size(); }
  const std::deque<Visit>& log() const { return log_; }

  void resolve(HttpRequest request, Resolved done) override;
  void send(HttpRequest request, Done done) override;

  // A host that has none here gets an address of its own.
  std::map<std::string, std::vector<std::string>> addresses;
  // What is sent to these is dropped, or all of it if the link is dead.
  std::set<std::string> silent_addresses;
  bool link_is_dead = false;

 private:
  struct Exchange;

  Answer answer_for(const Visit& visit);
  void proceed(const std::shared_ptr<Exchange>& exchange);

  VirtualTime& time_;
  std::map<std::string, std::vector<Answer>> by_url_;
  std::map<std::string, Script, std::greater<>> by_prefix_;  // the longer of two prefixes first
  std::deque<Visit> log_;
};

std::vector<std::string> urls_of(const Visits& visits);

// From the end of each visit to the start of the next.
std::vector<Duration> waits_between(const Visits& visits);

}  // namespace serene
