#include "tests/simulation/hub.hpp"

#include "messages/commands/websub.hpp"
#include "tests/audit/web.hpp"
#include "util/codec.hpp"

namespace serene::simulation {
namespace {

std::string refusal_in(const std::optional<Result<std::string>>& reply) {
  if (!reply) return "no_answer";
  if (!*reply) return std::string{name_of(reply->error().code)};
  return decode<Reply<bool>>(**reply).rows.at(0) ? "" : "not_found";
}

}  // namespace

Hub::Hub(World& world, Cluster& cluster, Publishers& publishers)
    : world_{world}, cluster_{cluster} {
  publishers.at_hub = [this](const audit::Request& request) { return answer(request); };
  publishers.on_change = [this](const std::string& feed) { publish(feed); };
}

Answer Hub::answer(const audit::Request& request) {
  auto form = audit::read_form(request.form);
  const auto callback = form["hub.callback"];
  if (!callback.starts_with(callback_url) || form["hub.verify"].empty()) return {.status = 400};
  // The call may come before the answer.
  world_.after(world_.dice.between(0ms, 2s), [=, this]() mutable {
    verify(form["hub.mode"], form["hub.topic"], callback.substr(callback.rfind('/') + 1));
  });
  return {.status = 202};
}

void Hub::verify(const std::string& mode, const std::string& topic, const std::string& token) {
  const auto length = world_.dice.between(world_.scenario.length / 8, world_.scenario.length / 3);
  cluster_.send(command_of(VerifyIntent{token, mode, topic, length}), world_.dice.below(node_count),
                [=, this](const auto& reply) {
                  if (!refusal_in(reply).empty()) return;
                  ++world_.counts["hub: " + mode];
                  leases_[token] = {topic, world_.now() + (mode == "subscribe" ? length : 0ms)};
                });
}

void Hub::publish(const std::string& feed) {
  auto& dice = world_.dice;
  for (const auto& [token, lease] : leases_) {
    if (lease.topic != feed || lease.ends < world_.now()) continue;
    for (auto pushes = dice.percent(80) ? 1 : dice.below(3); pushes > 0; --pushes) {
      world_.after(dice.between(0ms, dice.percent(80) ? 1s : 1min),
                   [this, feed, to = token] { push(feed, to); });
    }
  }
}

void Hub::push(const std::string& feed, const std::string& token) {
  cluster_.send(command_of(NotePush{token}), world_.dice.below(node_count),
                [=, this, at = world_.stamp()](const auto& reply) {
                  world_.log.calls.push_back({at, world_.stamp(), "push", feed, refusal_in(reply)});
                  if (refusal_in(reply).empty()) ++world_.counts["hub: pushes"];
                });
}

}  // namespace serene::simulation
