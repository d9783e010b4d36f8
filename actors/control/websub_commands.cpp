#include "actors/control/routing.hpp"
#include "actors/host/host_name.hpp"
#include "actors/hub/leases.hpp"

namespace serene {
namespace {

template <class C>
void to_lease_owner(const Call<C>& call) {
  const auto shard = shard_of_token(call.request.token);
  shard ? pass_to_owner(call, command_of(call.request), *shard) : call.answer(false);
}

template <class C>
Then<bool> answering(const Call<C>& call) {
  return call.template then<bool>(
      [](const Call<C>& asked, bool accepted) { asked.answer(accepted); });
}

void serve_verify(const Call<VerifyIntent>& call) {
  if (!load_lease(call.node().store, call.request.token)) return call.answer(false);
  call.self.ask(VerifyLease{call.shards.at(0), call.request}, answering(call));
}

void serve_push(const Call<NotePush>& call) {
  const auto lease = load_lease(call.node().store, call.request.token);
  if (!lease) return call.answer(false);
  call.self.ask(Pushed{url_of(lease->feed_url), call.request.token}, answering(call));
}

}  // namespace

CommandHandlers websub_commands() {
  return {
      handler<VerifyIntent>(to_lease_owner, serve_verify),
      handler<NotePush>(to_lease_owner, serve_push),
  };
}

}  // namespace serene
