#include "actors/feed/moves.hpp"

#include <algorithm>

#include "actors/feed/stored_feed.hpp"
#include "formats/identity/hashes.hpp"
#include "model/private_name.hpp"

namespace serene {
namespace {

constexpr Duration rest_after_failed_move = 7 * one_day;
constexpr std::uint32_t failures_for_each_look_back = 3;

// Gives true once the feed is fetched where it led.
bool note_redirects(const Poll& poll, FeedRecord& feed) {
  const auto& redirects = poll.outcome.redirects;
  feed.leads_to = poll.outcome.redirected() && !redirects.permanent ? "" : redirects.url;
  if (feed.leads_to == poll.url.text()) feed.leads_to.clear();
  const bool moving = poll.outcome.redirected() && redirects.permanent && !poll.first_add;
  feed.moves_in_a_row = moving && feed.moving_to == redirects.url ? feed.moves_in_a_row + 1 : 1;
  feed.moving_to = moving ? redirects.url : "";
  if (feed.moves_in_a_row < promised::polls_to_confirm_move) return false;
  feed.moved_to = redirects.url == poll.url.text() ? "" : redirects.url;
  feed.moving_to.clear();
  return true;
}

// An address that the poll has been at is no move, and neither is its form without TLS.
bool leads_back(const std::string& target, const RedirectChain& redirects) {
  const auto is_target = [&](const std::string& url) {
    return url == target ||
           (target.starts_with("http:") && hash_of_link(url) == hash_of_link(target));
  };
  return is_target(redirects.url) || std::ranges::any_of(redirects.visited, is_target);
}

bool go_on_to(const std::string& target, const Poll& poll, FeedRecord& feed) {
  auto redirects = poll.outcome.redirects;
  if (leads_back(target, redirects) || redirects.visited.size() >= promised::redirect_hops)
    return false;
  redirects.visited.push_back(std::exchange(redirects.url, target));
  feed.redirects = std::move(redirects);
  feed.next_poll_at = poll.now;
  feed.reason = Reason::redirected;
  return true;
}

void turn_to_other_address(FeedRecord& feed) {
  auto& move = *feed.move;
  move.under_way = !move.under_way;
  std::swap(feed.validators, move.validators);
  feed.body_hash = std::exchange(move.body_hash, feed.body_hash.value_or(0));
}

// If the new address's document is what is stored, the old one's must be read again.
void abandon_move(FeedRecord& feed, Time now) {
  turn_to_other_address(feed);
  if (feed.move->body_hash != 0) {
    feed.validators = {};
    feed.body_hash = 0;
  }
  feed.move = AnnouncedMove{.url = feed.move->url, .failed_at = now};
  feed.moving_to.clear();
}

// Nothing if the poll brought no document, and "" if that names no new address.
std::optional<std::string> announced_in(const Poll& poll) {
  if (!*poll.reading) return std::nullopt;
  const auto url = Url::parse((*poll.reading)->summary.new_url);
  return url ? url->text() : "";
}

}  // namespace

void note_moves(const Poll& poll, FeedRecord& feed) {
  const auto announced = announced_in(poll);
  const auto& redirects = poll.outcome.redirects;
  const bool began_at_name = std::exchange(feed.asks_subscribed_url, false) || poll.first_add;
  if (began_at_name && !feed.moved_to.empty() && announced == feed.moved_to) return;
  if (began_at_name && redirects.url != feed.moved_to) feed.moved_to = feed.pointed_to;
  if (feed.move && feed.move->under_way) {
    if (announced && *announced != redirects.url && *announced != feed.move->url &&
        leads_back(*announced, redirects))
      return abandon_move(feed, poll.now);
    if (!note_redirects(poll, feed)) return turn_to_other_address(feed);
    feed.move.reset();
    return;
  }
  if (announced) {
    const auto failed_at =
        feed.move && feed.move->url == *announced ? feed.move->failed_at : Time{};
    feed.move = AnnouncedMove{.url = *announced, .failed_at = failed_at};
    if (announced->empty() || leads_back(*announced, redirects)) feed.move.reset();
  }
  const bool is_followed = feed.move && poll.now >= feed.move->failed_at + rest_after_failed_move;
  if (is_followed && go_on_to(feed.move->url, poll, feed)) return turn_to_other_address(feed);
  note_redirects(poll, feed);
}

bool look_back(const Poll& poll, const std::optional<Error>& error_before, FeedRecord& feed) {
  if (feed.moved_to == feed.pointed_to) return false;
  const bool is_gone = poll.outcome.status() == 410;
  const bool has_looked = std::exchange(feed.asks_subscribed_url, false);
  if (has_looked) return is_gone && (!error_before || error_before->http_status != 410);
  feed.asks_subscribed_url = is_gone || (feed.failures + 1) % failures_for_each_look_back == 0;
  return is_gone;
}

bool excuse_failure(const Poll& poll, FeedRecord& feed) {
  if (feed.move && feed.move->under_way) {
    abandon_move(feed, poll.now);
    return true;
  }
  const auto& named = poll.reading.error().feeds;
  if (named.size() != 1 || named.front().type != moved_feed || is_private_name(poll.url))
    return false;
  const auto target = Url::parse(named.front().url);
  return target && go_on_to(target->text(), poll, feed);
}

}  // namespace serene
