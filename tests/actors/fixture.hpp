#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/json.hpp"
#include "storage/keys.hpp"
#include "storage/memory_disk.hpp"
#include "tests/actors/answers.hpp"
#include "tests/actors/test_node.hpp"
#include "tests/actors/test_parser.hpp"
#include "tests/support/text_commands.hpp"

namespace serene {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

testing::Matcher<Duration> between(Duration shortest, Duration longest);
testing::Matcher<Duration> at_least(Duration shortest);
// Never less, and more only by the rounding of the clock.
testing::Matcher<Duration> just(Duration wait);
// Up to 10% more, and the second that a robots.txt may take first.
testing::Matcher<Duration> jittered(Duration wait);

// An object that has these members, and maybe others.
testing::Matcher<const Json&> has(const std::string& members);

using Rows = std::vector<Json>;

// One member of each row.
std::vector<std::string> column(const Rows& rows, const std::string& pointer);

class FillableDisk final : public MemoryDisk {
 public:
  Result<Nothing> write(const Batch& batch) override {
    return full ? fail(ErrorCode::unavailable, "the disk is full") : MemoryDisk::write(batch);
  }
  std::optional<std::string> blocked_reason() const override {
    return full ? std::optional<std::string>{"the disk is full"} : std::nullopt;
  }

  bool full = false;
};

// One node among fake publishers. It starts with the first command, so a test can change the
// settings before that. Every test ends with an audit of P1, P16, R1 and the gap of R2.
class NodeTest : public testing::Test {
 protected:
  // Filled in when the reply comes.
  using Pending = std::shared_ptr<std::optional<TextReply>>;

  static inline const std::string site = "https://site.test";
  static inline const std::string feed_url = site + "/feed";
  static inline const std::string robots_url = site + "/robots.txt";
  static inline const std::string static_address = "192.0.2.1";
  static inline const std::string on_demand_address = "192.0.2.2";

  NodeTest();
  void TearDown() override;

  TestNode& node();
  // A crash. The next command starts the node again.
  void stop_node();
  // A crash, and a new start on the same disk.
  void restart();

  Pending begin(const TextCommand& command);
  TextReply await(const Pending& pending);
  TextReply reply_to(const TextCommand& command) { return await(begin(command)); }
  // A failure gives the one row {"error": ...}.
  Rows rows(const std::string& name, const Arguments& arguments = {});
  Json row(const std::string& name, const Arguments& arguments = {});
  Json about(const std::string& url, const std::string& name) { return row(name, {{"url", url}}); }

  Json subscribe(const std::string& url = feed_url) { return about(url, "subscribe"); }
  Json feed(const std::string& url = feed_url) { return about(url, "feed"); }
  Json import(const std::vector<std::string>& urls);
  // Refreshes the feed and leaves time for the poll.
  Json poll(const std::string& url = feed_url);
  Result<Checked> check(const std::string& url);
  // The stored bytes of a feed's icon.
  std::string icon_bytes(const std::string& url = feed_url);
  Rows events(const std::string& type);

  void run_for(Duration duration);
  // Until the URL has been asked for this often, and the last of those exchanges is over.
  void run_until_visit(const std::string& url, std::size_t count);
  void run_until_in_flight(const std::string& url);

  std::size_t stored(Table table) const;
  std::string in(Duration duration) const { return to_rfc3339(time.now() + duration); }

  Settings settings;
  std::optional<KeyRing> keys = new_key_ring(VirtualTime::start);
  FillableDisk disk;
  VirtualTime time;
  FakeWeb web{time};
  TestParser parser{time};

 private:
  std::optional<TestNode> node_;
};

// The code of the error in a row, or "".
std::string code_of(const Json& row);

}  // namespace serene
