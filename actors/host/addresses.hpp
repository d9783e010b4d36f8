#pragma once

#include "messages/server_requests.hpp"
#include "net/fetch/transport.hpp"

// A request goes to one of its host's addresses at a time, so that it counts against that one.
namespace serene {

// The few that are worth trying, in order. The one that was used last comes first.
std::vector<IpAddress> addresses_to_try(std::vector<IpAddress> found, const std::string& last_used);

// Sends the request to the address, and has the transport tell the turn how far it comes.
void direct(HttpRequest& request, const IpAddress& address, bool is_last,
            const std::shared_ptr<ServerTurn>& turn, std::function<Time()> now);

// Whether it failed before anything was sent, so that another address may serve.
bool failed_to_connect(const Result<HttpResponse>& outcome, const ServerTurn& turn);

Load load_shown_by(const Fetch& fetch, const Result<HttpResponse>& outcome, const ServerTurn& turn);

}  // namespace serene
