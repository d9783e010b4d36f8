#include "tests/actors/fixture.hpp"

#include <algorithm>

#include "messages/commands/images.hpp"

namespace serene {
namespace {

constexpr Duration command_timeout = 20min;
constexpr Duration visit_timeout = 40 * one_day;

MATCHER_P2(IsBetween, shortest, longest,
           "is between " + describe(shortest) + " and " + describe(longest)) {
  *result_listener << "which is " << arg.count() << " ms";
  return shortest <= arg && arg <= longest;
}

MATCHER_P(HasMembers, members, "has " + members.dump()) {
  for (const auto& [name, value] : members.items()) {
    if (arg.contains(name) && arg[name] == value) continue;
    *result_listener << "whose " << name << " differs";
    return false;
  }
  return true;
}

Rows rows_of(const TextReply& reply) {
  if (reply.error) return Rows(1, Json{{"error", json_of(*reply.error)}});
  Rows rows;
  for (const auto& row : reply.rows) rows.push_back(Json::parse(row));
  return rows;
}

}  // namespace

testing::Matcher<Duration> between(Duration shortest, Duration longest) {
  return IsBetween(shortest, longest);
}

testing::Matcher<Duration> at_least(Duration shortest) {
  return between(shortest, 3650 * one_day);
}

testing::Matcher<Duration> just(Duration wait) {
  return between(wait, wait + 5ms);
}

testing::Matcher<Duration> jittered(Duration wait) {
  return between(wait, wait + wait / 10 + 2s);
}

testing::Matcher<const Json&> has(const std::string& members) {
  return HasMembers(Json::parse("{" + members + "}"));
}

std::vector<std::string> column(const Rows& rows, const std::string& pointer) {
  std::vector<std::string> values;
  for (const auto& row : rows) values.push_back(row.at(Json::json_pointer{pointer}));
  return values;
}

std::string code_of(const Json& row) {
  return row.contains("error") ? row["error"]["code"] : "";
}

NodeTest::NodeTest() {
  settings.nodes = {{.name = "a",
                     .egress = static_address,
                     .bind = static_address,
                     .on_demand_bind = on_demand_address}};
  web.serve(shared_icon, png());
}

void NodeTest::TearDown() {
  std::map<std::string, Time> last_ends;
  for (const auto& visit : web.log()) {
    ASSERT_EQ(visit.header("User-Agent"), settings.bot.user_agent()) << "P1 " << visit.url;
    ASSERT_NE(visit.header("Signature"), "") << "P16 " << visit.url;
    const auto last_end = std::exchange(last_ends[visit.host], visit.end);
    ASSERT_TRUE(visit.start >= last_end + settings.fetch.host_gap) << "R1, R2 " << visit.url;
  }
}

TestNode& NodeTest::node() {
  return node_ ? *node_ : node_.emplace(time, web, parser, disk, keys, settings);
}

void NodeTest::stop_node() {
  node_.reset();
  // A crash closes its sockets before anything can start again.
  const auto open = [](const Visit& visit) { return visit.end == end_of_time; };
  time.run_until([&] { return std::ranges::none_of(web.log(), open); }, 1s);
}

void NodeTest::restart() {
  stop_node();
  node();
}

NodeTest::Pending NodeTest::begin(const TextCommand& command) {
  auto pending = std::make_shared<std::optional<TextReply>>();
  run_text_command(command, std::bind_front(&TestNode::run, &node()),
                   [pending](TextReply reply) { *pending = std::move(reply); });
  time.settle();
  return pending;
}

TextReply NodeTest::await(const Pending& pending) {
  time.run_until([&] { return pending->has_value(); }, command_timeout);
  return pending->value();
}

Rows NodeTest::rows(const std::string& name, const Arguments& arguments) {
  return rows_of(reply_to({name, arguments}));
}

Json NodeTest::row(const std::string& name, const Arguments& arguments) {
  return rows(name, arguments).at(0);
}

Json NodeTest::import(const std::vector<std::string>& urls) {
  return rows_of(reply_to({"import", {}, urls})).at(0);
}

Json NodeTest::poll(const std::string& url) {
  about(url, "refresh");
  run_for(20s);
  return feed(url);
}

Result<Checked> NodeTest::check(const std::string& url) {
  const auto checked = std::make_shared<std::optional<Result<Checked>>>();
  node().check(url, [checked](const Result<Checked>& answer) { *checked = answer; });
  time.run_until([&] { return checked->has_value(); }, command_timeout);
  return checked->value();
}

std::string NodeTest::icon_bytes(const std::string& url) {
  const auto reply = std::make_shared<std::optional<Result<std::string>>>();
  node().run(command_of(GetIcon{Url::parse(url).value()}),
             [reply](Result<std::string> answer) { *reply = std::move(answer); });
  time.run_until([&] { return reply->has_value(); }, command_timeout);
  return decode<ReplyTo<GetIcon>>(value_or_throw(reply->value())).rows.at(0).bytes;
}

Rows NodeTest::events(const std::string& type) {
  auto found = rows("events", {{"limit", "5000"}});
  std::erase_if(found, [&](const Json& event) { return event.at("type") != type; });
  return found;
}

void NodeTest::run_for(Duration duration) {
  node();
  time.run_for(duration);
}

void NodeTest::run_until_visit(const std::string& url, std::size_t count) {
  std::size_t looked_at = 0;
  std::size_t seen = 0;
  const auto& log = web.log();
  const auto done = [&] {
    while (seen < count && looked_at < log.size()) seen += log[looked_at++].url == url ? 1 : 0;
    return seen == count && log[looked_at - 1].end <= time.now();
  };
  ASSERT_TRUE(time.run_until(done, visit_timeout)) << url << " had only " << seen << " visits";
}

void NodeTest::run_until_in_flight(const std::string& url) {
  const auto in_flight = [&](const Visit& visit) {
    return visit.end == end_of_time && visit.url == url;
  };
  ASSERT_TRUE(time.run_until([&] { return std::ranges::any_of(web.log(), in_flight); }, one_day));
}

std::size_t NodeTest::stored(Table table) const {
  std::size_t count = 0;
  for (const Shard shard : all_shards()) {
    const auto prefix = key_of(shard, table);
    disk.scan(prefix, end_of(prefix), [&](auto, auto) { return ++count > 0; });
  }
  return count;
}

}  // namespace serene
