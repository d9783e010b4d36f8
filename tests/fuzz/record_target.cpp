#include "actors/robots/robots_record.hpp"
#include "formats/identity/identity.hpp"
#include "messages/command.hpp"
#include "messages/commands/feeds.hpp"
#include "storage/store.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace serene::fuzz {
namespace {

template <class T>
void check_record(std::string_view bytes) {
  const auto record = attempt([bytes] { return decode<T>(bytes); });  // catches only Failure
  if (!record) return;
  const auto written = encode(*record);
  require(encode(decode<T>(written)) == written, "a record reads back as it was written", written);
  const auto cut = attempt([&] { return decode<T>(written.substr(0, written.size() - 1)); });
  require(!cut, "a record that is cut short is refused", written);
}

constexpr std::array readers{
    check_record<ShardHead>,     check_record<Store::Identity>, check_record<Position>,
    check_record<Expiring>,      check_record<FeedRecord>,      check_record<OutstandingWait>,
    check_record<PreviewRecord>, check_record<HostRecord>,      check_record<ImageLookup>,
    check_record<PageRecord>,    check_record<IconRecord>,      check_record<IconSearch>,
    check_record<Seen>,          check_record<RobotsRecord>,    check_record<Event>,
    check_record<Entry>,         check_record<ShardWrite>,      check_record<Reply<view::Feed>>,
    check_record<Command>};

}  // namespace

// The first byte chooses the type, and the rest is the record.
void record_target(std::string_view bytes) {
  if (bytes.empty()) return;
  readers.at(static_cast<unsigned char>(bytes.front()) % readers.size())(bytes.substr(1));
}

}  // namespace serene::fuzz
