#include "actors/commands/routing.hpp"
#include "actors/host/host_name.hpp"
#include "actors/websub/hub_leases.hpp"

namespace serene {
namespace {

template <class C>
Task<EncodedReply> to_lease_owner(const Call<C>& call) {
  const auto shard = shard_of_token(call.request.token);
  if (!shard) co_return encode(call.reply_with(false));
  co_return co_await pass_to_owner(call, command_of(call.request), *shard);
}

Task<ReplyTo<VerifyIntent>> serve_verify(const Call<VerifyIntent>& call) {
  if (!load_hub_lease(call.node().store, call.request.token)) co_return call.reply_with(false);
  co_return call.reply_with(co_await call.ask(VerifyHubLease{call.shards.at(0), call.request}));
}

Task<ReplyTo<NotePush>> serve_push(const Call<NotePush>& call) {
  const auto lease = load_hub_lease(call.node().store, call.request.token);
  if (!lease) co_return call.reply_with(false);
  co_return call.reply_with(co_await call.ask(Pushed{url_of(lease->feed_url), call.request.token}));
}

}  // namespace

CommandHandlers websub_commands() {
  return {
      handler<VerifyIntent>(to_lease_owner<VerifyIntent>, serve_verify),
      handler<NotePush>(to_lease_owner<NotePush>, serve_push),
  };
}

}  // namespace serene
