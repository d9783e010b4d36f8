#include <gmock/gmock.h>

#include <deque>
#include <set>
#include <sstream>

#include "cli/client/subscription_lists.hpp"
#include "cli/client/top.hpp"
#include "cli/help.hpp"
#include "cli/invocation.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/text_table.hpp"
#include "cli/output/views.hpp"
#include "cli/shell/shell.hpp"
#include "cli/shell/words.hpp"
#include "messages/commands/events.hpp"
#include "messages/commands/hosts.hpp"
#include "messages/commands/stats.hpp"
#include "util/files.hpp"

namespace serene {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

Invocation parse(const std::string& line) {
  return parse_words(split_words(line), Place::command_line);
}

TEST(CommandLine, OptionsMayComeAnywhere) {
  for (const auto* line :
       {"--json --node b pause a.example --for 2h", "pause --for=2h a.example --node=b --json"}) {
    const auto call = parse(line);
    EXPECT_TRUE(call.has("json"));
    EXPECT_EQ(call.value("node"), "b");
    EXPECT_THAT(call.arguments(), ElementsAre(Pair("for", "2h"), Pair("host", "a.example")));
  }
}

TEST(CommandLine, NodePicksWhomToAskAndOwnerFilters) {
  EXPECT_THAT(parse("feeds --node a").arguments(), IsEmpty());
  EXPECT_THAT(parse("feeds --owner b --status GONE").arguments(),
              ElementsAre(Pair("node", "b"), Pair("status", "gone")));
}

TEST(CommandLine, ATimeIsADateOrAnAge) {
  const auto time_in = [](const std::string& line) {
    return request_from<SeekConsumer>(parse(line).arguments()).time;
  };
  EXPECT_EQ(to_rfc3339(time_in("consumers seek app 2026-01-31T09:00:00+01:00").at.value()),
            "2026-01-31T08:00:00Z");
  EXPECT_EQ(time_in("consumers seek app 2h").ago, 2h);
}

TEST(CommandLine, AMistakeIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"subscibe x", R"(did you mean "subscribe"?)"},
      {"inspect", "choose from inspect feed, inspect page"},
      {"keys rotat", R"(did you mean "keys rotate"?)"},
      {"feed", "URL is missing"},
      {"inspect feed a.xml", "--url URL is missing"},
      {"stats now", R"("now" is one word too many)"},
      {"events --folow", R"(did you mean "--follow"?)"},
      {"stats --once", "stats has no option --once"},
      {"events --consumer", "--consumer needs a value"},
      {"events --consumer ''", "it is empty"},
      {"events --follow=no", "--follow takes no value"},
      {"feeds --limit 0", "a whole number above 0"},
      {"feeds --host a --host b", "given twice"},
      {"pause a.example --for soon", "write a duration"},
      {"consumers seek app yesterday", "write a time"},
      {"run --allow-network lan", "write a network"},
      {"--json", "a command is missing"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { parse(mistake.first); },
                testing::ThrowsMessage<Failure>(HasSubstr(mistake.second)));
  }
}

TEST(CommandTable, RoutesAreDistinctAndTheManualHasEveryCommand) {
  const auto manual = read_file(SERENE_SOURCE_DIR "/docs/commands.md", 1'000'000).value();
  std::set<std::pair<std::string_view, std::string_view>> routes;
  for (const auto* spec : commands_at(Place::command_line)) {
    EXPECT_NE(manual.find(synopsis(*spec)), std::string::npos) << synopsis(*spec);
  }
  for (const auto& spec : control_commands()) {
    if (spec.route.method.empty()) continue;
    EXPECT_TRUE(routes.emplace(spec.route.method, spec.route.path).second) << spec.name;
  }
}

// Runs shell scripts against a node that gives prepared replies.
class Commands : public testing::Test {
 protected:
  int run(const std::string& lines) {
    std::istringstream script{lines};
    return run_script(script, execute, console);
  }

  template <class Row>
  void prepare(const Reply<Row>& reply) {
    replies.emplace_back(encode(reply));
  }

  template <class C>
  C request(std::size_t index) const {
    EXPECT_EQ(sent.at(index).name, C::command);
    return decode<C>(sent.at(index).request);
  }

  std::deque<Result<std::string>> replies;
  std::vector<Command> sent;
  std::ostringstream out;
  std::ostringstream err;
  Console console{out, err};
  Execute execute = [this](const Command& command) {
    sent.push_back(command);
    auto reply = replies.at(0);
    replies.pop_front();
    return reply;
  };
};

TEST_F(Commands, PagesAreFollowedPastAnEmptyOneAndWarnOnce) {
  const view::Host first{"first"};
  const view::Host second{"second"};
  prepare<view::Host>({{first}, {"b is down"}, "one"});
  prepare<view::Host>({{}, {"b is down"}, "two"});
  prepare<view::Host>({{second}});
  EXPECT_EQ(run("hosts --json"), 0);
  EXPECT_EQ(out.str(), dump(json_of(first)) + "\n" + dump(json_of(second)) + "\n");
  EXPECT_EQ(err.str(), "warning: b is down\n");
  EXPECT_EQ(request<ListHosts>(2).after, "two");
}

TEST_F(Commands, ALimitCountsAcrossPages) {
  prepare<view::Host>({.rows = {{"a"}, {"b"}}, .cursor = "one"});
  prepare<view::Host>({.rows = {{"c"}}, .cursor = "two"});
  EXPECT_EQ(run("hosts --limit 3 --json"), 0);
  EXPECT_EQ(sent.size(), 2);
  EXPECT_EQ(request<ListHosts>(1).limit, 1);
}

TEST_F(Commands, TablesAlignWideTextAndDefuseEscapes) {
  prepare<Entry>({{{.url = "u1", .title = "潮だまり"}, {.url = "u2", .title = "\x1b[2J"}}});
  EXPECT_EQ(run("entries a.example"), 0);
  EXPECT_EQ(out.str(),
            "PUBLISHED  TITLE     URL\n"
            "-          潮だまり  u1\n"
            "-          \\x1b[2J   u2\n");
}

TEST_F(Commands, ARecordShowsUnitsAndItsListsAsTables) {
  show(console, Json::parse(R"({"interval_seconds":5400,"entries":1234567,"etag":null,
      "last_error":{"code":"dns","message":"no such host"},
      "recent_polls":[{"at":"2020-01-31T08:00:00Z","status":304}]})"));
  EXPECT_EQ(out.str(),
            "interval      1h 30m\n"
            "entries       1,234,567\n"
            "etag          -\n"
            "last error    dns: no such host\n"
            "\nrecent polls\n"
            "  AT          STATUS\n"
            "  2020-01-31  304\n");
}

TEST_F(Commands, AFeedLeadsWithWhatHoldsItUpAndOmitsWhatIsUnknown) {
  const auto feed =
      Json::parse(R"({"url":"u","fetch_url":"u","etag":null,"node":"a","status":"active",
      "next_poll_reason":"imported","waiting_for":"its host"})");
  EXPECT_EQ(answer_view(console, control_command("feed"), feed),
            "url               u\n"
            "status            active\n"
            "next poll reason  imported\n"
            "waiting for       its host\n"
            "node              a\n");
}

TEST_F(Commands, PausesAreConfirmedInASentenceAndACappedCountSaysSo) {
  const Time far_off = std::chrono::sys_days{std::chrono::year{2999} / 1 / 1};
  prepare<view::Host>({{{.host = "h", .paused_until = end_of_time}}});
  prepare<view::Host>(
      {{{.host = "h", .paused_until = far_off, .pause_reason = "it answered 429"}}});
  EXPECT_EQ(run("pause a.example\nresume a.example"), 0);
  show(console, {{"overdue", 10016}});
  EXPECT_EQ(out.str(),
            "h is paused until further notice.\n"
            "h stays paused until 2999-01-01T00:00:00Z, because it answered 429.\n"
            "overdue  10,016+\n");
}

TEST(Width, CuttingNeverSplitsAWideCharacter) {
  EXPECT_EQ(display_width("e\u0301潮"), 3);
  EXPECT_EQ(cut_to_width("潮だまり", 8), "潮だまり");
  EXPECT_EQ(cut_to_width("潮だまり", 6), "潮だ…");
  EXPECT_EQ(cut_to_width("潮だまり", 5), "潮だ…");
}

TEST_F(Commands, EventsAreAcknowledgedOnceWritten) {
  prepare<Event>({.rows = {Event{}}, .cursor = "r1"});
  prepare<view::Acknowledged>({});
  prepare<Event>({.cursor = "r1"});
  EXPECT_EQ(run("events --consumer app --json"), 0);
  ASSERT_EQ(sent.size(), 3);
  EXPECT_EQ(request<Acknowledge>(1).consumer, "app");
  EXPECT_EQ(request<Acknowledge>(1).receipt, "r1");
  EXPECT_EQ(request<ReadEvents>(2).after, "r1");
}

TEST_F(Commands, EventsThatCannotBeWrittenAreNotAcknowledged) {
  prepare<Event>({.rows = {Event{}}, .cursor = "r1"});
  prepare<view::Acknowledged>({});
  out.setstate(std::ios::badbit);
  EXPECT_EQ(run("events --consumer app --json"), 1);
  EXPECT_EQ(sent.size(), 1);
}

TEST_F(Commands, AFollowerOutlastsAnOutage) {
  prepare<Event>({.cursor = "r0"});
  replies.emplace_back(fail(ErrorCode::no_node, "no node answers"));
  prepare<Event>({.rows = {Event{}}, .cursor = "r1"});
  EXPECT_EQ(run("events --follow --limit 1 --json"), 0);
  EXPECT_EQ(out.str(), dump(json_of(Event{})) + "\n");
  EXPECT_EQ(request<ReadEvents>(2).after, "r0");
}

TEST_F(Commands, ImportsGoInBatches) {
  prepare<view::ImportTotals>({{{9990, 10}}});
  prepare<view::ImportTotals>({{{1, 0}}});
  SubscriptionList list{.urls = {10'001, *Url::parse("http://a.example/")}};
  const auto totals = import_feeds(execute, list, console);
  EXPECT_EQ(totals.added, 9991);
  EXPECT_EQ(totals.already, 10);
  EXPECT_EQ(request<AddFeeds>(0).urls.size(), 10'000);
  EXPECT_EQ(request<AddFeeds>(1).urls.size(), 1);
}

TEST_F(Commands, ExportIsWholeOrFails) {
  const Reply<view::Feed> page{.rows = {{*Url::parse("http://a.example/?a&b")}}, .cursor = "one"};
  prepare(page);
  prepare<view::Feed>({});
  EXPECT_EQ(run("export"), 0);
  EXPECT_THAT(out.str(), AllOf(HasSubstr("http://a.example/?a&amp;b"), EndsWith("</opml>\n")));

  out.str("");
  prepare(page);
  prepare<view::Feed>({.warnings = {"b is down"}});
  EXPECT_EQ(run("export"), 1);
  EXPECT_THAT(out.str(), Not(HasSubstr("</opml>")));
}

TEST_F(Commands, AScriptStopsAtItsFirstFailureWithThatStatus) {
  prepare<view::ExplainedFeed>({{view::ExplainedFeed{}}});
  replies.emplace_back(fail(ErrorCode::no_node, "nobody answers"));
  EXPECT_EQ(run("\xEF\xBB\xBF# it's a comment\r\n\r\nfeed http://a.example/?a&b#c\r\n"
                "stats --json\r\nnodes\r\n"),
            3);
  EXPECT_EQ(sent.size(), 2);
  EXPECT_EQ(request<ExplainFeed>(0).url.text(), "http://a.example/?a&b");
  EXPECT_THAT(out.str(), HasSubstr(R"({"error":{"code":"no_node","message":"nobody answers")"));
  EXPECT_THAT(err.str(), HasSubstr("line 4"));
  EXPECT_EQ(run("node a"), 2);
}

TEST(Completion, OffersWhatFitsThePlace) {
  EXPECT_THAT(complete("fee").words, ElementsAre("feed", "feeds"));
  EXPECT_THAT(complete("consumers ").words, ElementsAre("remove", "seek"));
  EXPECT_THAT(complete("help dr").words, ElementsAre("drain"));
  EXPECT_THAT(complete("events --fo").words, ElementsAre("--follow"));
  EXPECT_THAT(complete("feeds --status b").words, ElementsAre("backoff"));
  EXPECT_THAT(complete("pause ", {"subscribe http://a.example/f"}).words, ElementsAre("a.example"));
  EXPECT_TRUE(complete("import fe").file);
}

TEST(Top, ARestartedNodeDoesNotDistortTheRates) {
  const Sample before{
      {},
      Json::parse(R"({"nodes":[{"name":"a","polls":100},{"name":"b","polls":900}]})"),
      Json::parse(R"([{"node":"a","kind":"host","messages":10}])")};
  const Sample after{before.taken_at + 2s, Json::parse(R"({"polls":125,"not_modified":100,
                                     "nodes":[{"name":"a","polls":120},{"name":"b","polls":5}]})"),
                     Json::parse(R"([{"node":"a","kind":"host","messages":18,"count":2},
                                     {"node":"b","kind":"host","messages":50,"count":3}])")};
  const auto now = activity(before, after);
  EXPECT_EQ(now["polls/s"], 10);
  EXPECT_EQ(now["304_%"], 80);
  EXPECT_EQ(now["actors"][0]["count"], 5);
  EXPECT_EQ(now["actors"][0]["messages/s"], 4);
}

}  // namespace
}  // namespace serene
