#include <fmt/core.h>

#include <deque>
#include <future>
#include <list>

#include "cli/client/events.hpp"
#include "cli/client/subscription_lists.hpp"
#include "cli/signals.hpp"
#include "cli/standalone/run_report.hpp"
#include "cli/standalone/serving_node.hpp"
#include "cli/standalone/settings.hpp"
#include "cli/standalone/standalone.hpp"
#include "config/config.hpp"
#include "messages/commands/stats.hpp"
#include "net/signing/secrets.hpp"
#include "util/url.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;

struct Sources {
  std::deque<Url> to_subscribe;
  std::vector<SubscriptionList> to_import;
};

// A mistyped "feeds.opml" must not become a request to a host of that name.
bool names_file(const std::string& word) {
  std::error_code ignored;
  return fs::exists(word, ignored) || word.starts_with('/') || word.starts_with('.') ||
         (word.find(':') == std::string::npos &&
          (word.find('/') == std::string::npos || !Url::from_pasted(word)));
}

Sources read_sources(const std::vector<std::string>& words, const Console& console) {
  Sources sources;
  for (const auto& word : words) {
    if (!names_file(word)) {
      sources.to_subscribe.push_back(value_or_throw(Url::from_pasted(word)));
      continue;
    }
    auto list = read_subscription_list(word, console);
    if (list.urls.empty())
      throw Failure{ErrorCode::bad_file, word + " lists no feed URL; give OPML, or one URL a line"};
    sources.to_import.push_back(std::move(list));
  }
  return sources;
}

Settings settings_for_run(const Invocation& call) {
  auto settings = settings_for_one_off(call);
  if (settings.nodes.size() > 1) {
    throw Failure{ErrorCode::bad_config,
                  fmt::format(R"({} has {} nodes and "run" is for one; use "node NAME" or "up")",
                              call.value("config"), settings.nodes.size())};
  }
  return settings;
}

// Subscribes to a few feeds at a time, so that a slow host delays neither the rest nor the output.
class Subscriber {
 public:
  Subscriber(Execute execute, std::deque<Url> urls, const Console& console)
      : execute_{std::move(execute)}, waiting_{std::move(urls)}, console_{console} {}

  void advance() {
    constexpr std::size_t at_once = 16;
    running_.remove_if([this](Attempt& attempt) { return finish(attempt); });
    for (; running_.size() < at_once && !waiting_.empty(); waiting_.pop_front()) {
      const auto command = command_of(SubscribeFeed{waiting_.front()});
      running_.push_back(
          {waiting_.front().text(), std::async(std::launch::async, execute_, command)});
    }
  }

  bool done() const { return waiting_.empty() && running_.empty(); }
  const std::vector<std::string>& failures() const { return failures_; }

 private:
  struct Attempt {
    std::string url;
    std::future<Result<std::string>> reply;
  };

  bool finish(Attempt& attempt) {
    if (attempt.reply.wait_for(0s) != std::future_status::ready) return false;
    if (auto reply = attempt.reply.get(); !reply) {
      auto& error = reply.error();
      if (error.message.find(attempt.url) == std::string::npos) {
        error.message = attempt.url + ": " + error.message;
      }
      console_.report(error);
      failures_.push_back(error.message);
    }
    return true;
  }

  Execute execute_;
  std::deque<Url> waiting_;
  const Console& console_;
  std::list<Attempt> running_;
  std::vector<std::string> failures_;
};

}  // namespace

int run_alone(const Invocation& call, const Console& console) {
  const auto settings = settings_for_run(call);
  if (!settings.has_default_node) log_as_server(call);
  auto sources = read_sources(call.values("sources"), console);
  create_secrets(settings.secrets, node_names(settings));

  catch_stop_signals();
  ServingNode node{settings, settings.nodes.front()};
  const auto execute = node.executor();
  note_borrowed_name(settings, console);
  std::set<std::string> given;
  for (const auto& url : sources.to_subscribe) given.insert(url.text());
  for (auto& list : std::exchange(sources.to_import, {})) {
    ImportReport outcomes;  // for the names of private feeds
    outcomes.read.resize(list.urls.size());
    const auto totals = import_feeds(execute, list, console, &outcomes);
    for (auto& line : outcomes.read) given.insert(std::move(line.url));
    console.note(
        fmt::format("Imported: {} added, {} already there.", totals.added, totals.already));
  }

  const bool once = call.has("once");
  Subscriber subscriber{execute, std::move(sources.to_subscribe), console};
  RunReport report{execute, console};
  EventPrinter events{execute,
                      {{"consumer", consumer_of_run}},
                      console,
                      std::bind_front(&RunReport::take, &report)};
  while (!stop_requested()) {
    node.throw_if_failed();
    if (subscriber.done()) node.follow_the_clock();
    subscriber.advance();
    // Asked before reading, so that the last work's events cannot slip in between.
    const bool finished =
        once && subscriber.done() && run(execute, GetStats{}).rows.at(0).totals.idle;
    if (events.print_page()) continue;
    if (finished) break;
    report.show_progress();
    sleep_unless_stopped(once || !subscriber.done() ? 50ms : event_poll_interval);
  }
  const auto failing = report.conclude();
  for (const auto& failure : subscriber.failures()) console.note("Not subscribed: " + failure);
  const auto is_given = [&](const std::string& url) { return given.contains(url); };
  return once && (!subscriber.failures().empty() || std::ranges::any_of(failing, is_given)) ? 1 : 0;
}

}  // namespace serene
