#include <spdlog/spdlog.h>

#include "actors/runtime/spawn.hpp"
#include "net/signing/web_bot_auth.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration peer_timeout = 3s;

// Signs with the cluster's key ring, or has a peer sign if this node does not hold it.
class Signer : public TypedActor<Signer, SignerActor> {
 public:
  Signer(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::signer} {}

  void start() override {
    node().health.clear(Problem::no_signing_keys);
    if (auto ring = node().environment.load_keys())
      signer_.emplace(node().settings().bot, std::move(*ring));
    if (signer_ && node().clustered()) in_background(keep_in_step());
  }

  Task<Result<Headers>> on(Sign sign) {
    if (!signer_) co_return co_await forward(std::move(sign));
    co_return signer_->sign(sign.url, wall(), sign.post ? "POST" : "GET");
  }

  Task<Result<HttpResponse>> on(GetKeyDirectory get) {
    if (!signer_) co_return co_await forward(get);
    co_return signer_->directory(wall());
  }

  Task<Result<std::vector<view::Key>>> on(ListKeys list) {
    if (!signer_) co_return co_await forward(list);
    if (list.rotate) {
      const auto adopted =
          rotated(signer_->ring(), wall()).and_then(std::bind_front(&Signer::adopt, this));
      if (!adopted) co_return fail(adopted.error());
      co_await exchange_with_peers();
    }
    co_return report(signer_->ring());
  }

  Result<std::string> on(const ExchangeKeys& offer) {
    if (!signer_) return no_keys();
    consider(offer.ring);
    return encode(signer_->ring());
  }

 private:
  static tl::unexpected<Error> no_keys() {
    return fail(ErrorCode::out_of_reach, "no node that holds the signing keys is in reach");
  }

  Time wall() const { return node().environment.clock.wall(); }

  std::vector<std::string> peers() const {
    const auto reachable = node().health.peers_in_reach();
    std::vector<std::string> peers{reachable.begin(), reachable.end()};
    std::ranges::partition(peers, [&](const auto& peer) { return peer == last_helpful_peer_; });
    return peers;
  }

  template <Message T>
  Task<AnswerTo<T>> forward(T request) {
    if (std::exchange(request.forwarded, true)) co_return no_keys();
    for (const auto& peer : peers()) {
      auto answer = co_await ask_node(peer, request, peer_timeout);
      if (!answer && answer.error().code == ErrorCode::out_of_reach) continue;
      last_helpful_peer_ = peer;
      node().health.clear(Problem::no_signing_keys);
      co_return answer;
    }
    node().health.report(Problem::no_signing_keys, no_keys().value().message);
    retry_.set(now() + node().environment.timing.check_every);
    co_return no_keys();
  }

  // The node has stopped fetching, so no request would show that a peer with keys is back.
  Task<> look_for_keys() { std::ignore = co_await forward(GetKeyDirectory{}); }

  // A node that was away during a rotation hears of it long before its shards are served again.
  Task<> keep_in_step() {
    while (true) {
      auto next_round = sleep(node().environment.timing.reply);
      co_await exchange_with_peers();
      co_await next_round;
    }
  }

  Task<> exchange_with_peers() {
    std::vector<Task<>> exchanges;
    for (const auto& peer : peers()) exchanges.push_back(exchange_with(peer));
    co_await when_all(*this, std::move(exchanges));
  }

  // Secrets go only to a node that already holds some: first ask, and only then offer.
  Task<> exchange_with(std::string peer) {
    const auto theirs = co_await ask_node(peer, ExchangeKeys{}, peer_timeout);
    if (!theirs) co_return;
    consider(*theirs);
    if (auto ours = encode(signer_->ring()); ours != *theirs)
      std::ignore = co_await ask_node(peer, ExchangeKeys{std::move(ours)}, peer_timeout);
  }

  void consider(const std::string& encoded) {
    if (encoded.empty()) return;
    auto ring = decode<KeyRing>(encoded);
    if (ring.keys.empty() || !supersedes(ring, signer_->ring())) return;
    if (const auto adopted = adopt(ring); !adopted) {
      // The peers will switch to the new key whether or not this node could store it.
      spdlog::error("keys_not_saved error={}", in_quotes(adopted.error().message));
      signer_.emplace(node().settings().bot, std::move(ring));
    }
  }

  Result<Nothing> adopt(const KeyRing& ring) {
    try {
      node().environment.save_keys(ring);
    } catch (const Failure& failure) {
      return fail(failure.error());
    }
    signer_.emplace(node().settings().bot, ring);
    spdlog::info("keys_changed newest={} signs_from={}", key_id(ring.keys.back()),
                 to_rfc3339(ring.keys.back().signs_from));
    return Nothing{};
  }

  std::vector<view::Key> report(const KeyRing& ring) const {
    const auto signing = key_id(signing_key(ring, wall()));
    std::vector<view::Key> keys;
    for (const auto& key : published_keys(ring, wall())) {
      const auto waiting =
          key.signs_from > wall() ? view::KeyState::published : view::KeyState::retiring;
      keys.push_back({key_id(key), key_id(key) == signing ? view::KeyState::signing : waiting,
                      key.signs_from, key.retires_at});
    }
    return keys;
  }

  std::optional<RequestSigner> signer_;
  std::string last_helpful_peer_;
  Alarm retry_{*this, [this] { in_background(look_for_keys()); }};
};

}  // namespace

SignerActor spawn_signer(const Spawner& spawner) {
  return spawner.spawn<Signer>();
}

}  // namespace serene
