#include <spdlog/spdlog.h>

#include "actors/signer/spawn.hpp"
#include "base/text.hpp"
#include "net/signing/web_bot_auth.hpp"

namespace serene {
namespace {

constexpr Duration peer_timeout = 3s;

// Signs with the cluster's key ring, or has a peer sign if this node does not hold it.
class Signer : public TypedActor<Signer, SignerActor> {
 public:
  Signer(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::signer} {}

  void start() override {
    node().signer_problem.set("");
    if (auto ring = node().environment.load_keys())
      signer_.emplace(node().settings().bot, std::move(*ring));
    if (signer_ && node().clustered()) keep_in_step();
  }

  void on(Sign sign, const Respond<Headers>& respond) {
    if (!signer_) return forward(std::move(sign), respond);
    respond(signer_->sign(sign.url, wall(), sign.post ? "POST" : "GET"));
  }

  void on(GetKeyDirectory get, const Respond<HttpResponse>& respond) {
    if (!signer_) return forward(get, respond);
    respond(signer_->directory(wall()));
  }

  void on(ListKeys list, const Respond<std::vector<view::Key>>& respond) {
    if (!signer_) return forward(list, respond);
    if (!list.rotate) return respond(report(signer_->ring()));
    const auto adopted =
        rotated(signer_->ring(), wall()).and_then(std::bind_front(&Signer::adopt, this));
    if (!adopted) return respond(fail(adopted.error()));
    exchange_with_peers([this, respond] { respond(report(signer_->ring())); });
  }

  void on(const ExchangeKeys& offer, const Respond<std::string>& respond) {
    if (!signer_) return respond(no_keys());
    consider(offer.ring);
    respond(encode(signer_->ring()));
  }

 private:
  static tl::unexpected<Error> no_keys() {
    return fail(ErrorCode::out_of_reach, "no node that holds the signing keys is in reach");
  }

  Time wall() const { return node().environment.clock.wall(); }

  std::vector<std::string> peers() const {
    const auto reachable = node().reachable_peers.get();
    std::vector<std::string> peers{reachable.begin(), reachable.end()};
    std::ranges::partition(peers, [&](const auto& peer) { return peer == last_helpful_peer_; });
    return peers;
  }

  template <Message T>
  void forward(T request, const Respond<typename T::Answer>& respond) {
    if (std::exchange(request.forwarded, true)) return respond(no_keys());
    try_in_turn(peers(), request, respond);
  }

  template <Message T>
  void try_in_turn(std::vector<std::string> untried, const T& request,
                   const Respond<typename T::Answer>& respond) {
    if (untried.empty()) {
      note_keys_lost();
      return respond(no_keys());
    }
    const auto peer = untried.front();
    untried.erase(untried.begin());
    ask_node(peer, request, peer_timeout, [=, this](auto answer) {
      if (!answer && answer.error().code == ErrorCode::out_of_reach) {
        return try_in_turn(untried, request, respond);
      }
      last_helpful_peer_ = peer;
      node().signer_problem.set("");
      respond(std::move(answer));
    });
  }

  // The node stops fetching, so no request would show that a peer with keys is back. This asks.
  void note_keys_lost() {
    node().signer_problem.set(no_keys().value().message);
    retry_.set(now() + node().environment.timing.check_every);
  }

  // A node that was away during a rotation hears of it long before its shards are served again.
  void keep_in_step() {
    exchange_with_peers([] {});
    after(node().environment.timing.reply, [this] { keep_in_step(); });
  }

  void exchange_with_peers(const std::function<void()>& done) {
    const auto others = peers();
    if (others.empty()) return done();
    const auto unanswered = std::make_shared<std::size_t>(others.size());
    for (const auto& peer : others) {
      // Secrets go only to a node that already holds some: first ask, and only then offer.
      ask_node(peer, ExchangeKeys{}, peer_timeout, [=, this](const Result<std::string>& theirs) {
        const auto finish = [=](const auto&) {
          if (--*unanswered == 0) done();
        };
        if (theirs) consider(*theirs);
        const auto ours = encode(signer_->ring());
        if (!theirs || *theirs == ours) return finish(theirs);
        ask_node(peer, ExchangeKeys{ours}, peer_timeout, finish);
      });
    }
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
  Alarm retry_{*this, [this] { forward(GetKeyDirectory{}, [](const auto& /*directory*/) {}); }};
};

}  // namespace

SignerActor spawn_signer(const Spawner& spawner) {
  return spawner.spawn<Signer>();
}

}  // namespace serene
