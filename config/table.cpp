#include "config/table.hpp"

#include <algorithm>

#include "config/kinds.hpp"
#include "model/promises.hpp"
#include "util/ip_address.hpp"

namespace serene {
namespace {

using namespace kind;
using enum Applies;

// The value that is reached through a member of the holder, and perhaps a member of that.
template <class T, class Holder, class Member, class... Inner>
SettingField<Holder> field(const ValueKind<T>& of, Member Holder::* member, Inner... inner) {
  const auto in = [=](auto& holder) -> auto& { return ((holder.*member).*....*inner); };
  return {[=](Holder& holder, const GivenValue& given) { in(holder) = of.read(given); },
          [=](const Holder& holder) { return of.spell(in(holder)); },
          [=](Holder& to, const Holder& from) { in(to) = in(from); }};
}

template <class Part>
auto fields_of(Part Settings::* part) {
  return [part](auto member, const auto& of) { return field(of, part, member); };
}

// A field whose value is also the default of a later one.
template <class Holder, class T>
SettingField<Holder> passing_on(const ValueKind<T>& of, T Holder::* member, T Holder::* later) {
  auto passing = field(of, member);
  passing.read = [=](Holder& holder, const GivenValue& given) {
    holder.*later = holder.*member = of.read(given);
  };
  return passing;
}

void read_egress(NodeSettings& node, const GivenValue& given) {
  auto addresses = given.items ? list_of(published_address()).read(given)
                               : std::vector{published_address().read(given)};
  const auto ipv6 = std::ranges::partition(
      addresses, [](const auto& each) { return IpAddress::parse(each)->is_v4(); });
  if (addresses.empty() || ipv6.size() > 1 || addresses.size() - ipv6.size() > 1)
    given.refuse("egress must be one address, or a list of one IPv4 and one IPv6 address");
  node.on_demand_bind = node.bind = node.egress = addresses.front();
  if (addresses.size() == 2) node.ipv6_bind = node.ipv6_egress = addresses.back();
}

std::string spell_egress(const NodeSettings& node) {
  return node.ipv6_egress.empty() ? node.egress : node.egress + ", " + node.ipv6_egress;
}

constexpr SettingRules reloads{.applies = on_reload};
constexpr SettingRules shared{.agreement = Agreement::required};
constexpr SettingRules local{.agreement = Agreement::none};

// clang-format off
SettingsSection<Settings> bot_section() {
  using Bot = BotSettings;
  const auto bot = fields_of(&Settings::bot);
  return {"bot",
    "If you are not SereneReader, set `name` and `url`. Requests carry\n"
    "`User-Agent: NAME/VERSION (+URL)`.", {
    {"name", bot(&Bot::name, word("letters, - and _ only, so that robots.txt can name it", "-_")),
     "Also the name looked for in robots.txt, so only letters, `-` and `_`.", shared},
    {"version", bot(&Bot::version,
                    word(R"(letters, digits and . _ + - only, such as "1.0")", "0123456789._+-")),
     "Letters, digits and `. _ + -`.", shared},
    {"url", bot(&Bot::url, url_for_header()),
     "Where publishers read about the bot. Its origin must serve the key directory.", shared},
    {"contact", bot(&Bot::contact, contact()), "An e-mail address or URL for the public page."},
    {"signature_form", bot(&Bot::signature_form,
                           either("string", AgentForm::string, "dictionary", AgentForm::dictionary)),
     "The form of `Signature-Agent`: `string`, which Cloudflare accepts, or `dictionary`, which "
     "the IETF draft asks for."},
    {"signature_agent", bot(&Bot::signature_agent, url_for_header()),
     "The URL in `Signature-Agent`.", {.by_default = "derived from `url`"}}}};
}

SettingsSection<Settings> cluster_section() {
  using Etcd = EtcdSettings;
  const auto etcd = fields_of(&Settings::etcd);
  const auto prefix = text_that(R"(a key prefix that ends with a slash, such as "/serenebot/")",
                                [](const auto& given) { return given.ends_with('/'); });
  const auto user = text_that("a user's name", [](const auto& given) { return !given.empty(); });
  return {"cluster", "", {
    {"secrets", field(path(), &Settings::secrets), "The folder that `serenebot init` fills.",
     {.agreement = Agreement::none, .by_default = "`secrets`"}},
    {"etcd", etcd(&Etcd::endpoints, list_of(origin())),
     "A list of the URLs of etcd's members. Needed with more than one node."},
    {"etcd_prefix", etcd(&Etcd::prefix, prefix),
     "Lets several clusters share one etcd. Ends with `/`."},
    {"etcd_ca", etcd(&Etcd::ca, path()), "The CA of an `https` etcd.", local},
    {"etcd_certificate", etcd(&Etcd::certificate, path()), "A client certificate for etcd.",
     {.agreement = Agreement::none, .needs = "etcd_key"}},
    {"etcd_key", etcd(&Etcd::key, path()), "That certificate's key.",
     {.agreement = Agreement::none, .needs = "etcd_certificate"}},
    {"etcd_user", etcd(&Etcd::user, user), "A user of etcd.", {.needs = "etcd_password_file"}},
    {"etcd_password_file", etcd(&Etcd::password_file, path()),
     "The file that holds that user's password.",
     {.agreement = Agreement::none, .needs = "etcd_user"}},
    {"give_up_after", field(duration(1s), &Settings::give_up_after),
     "How long a shard waits for a node that holds its only copy, before it is "
     "[given up](cluster.md#when-a-shard-is-given-up)."},
    {"rebuild_after", field(duration(0s), &Settings::rebuild_after),
     "How long a shard waits for a node that holds its second copy, before it makes another."}}};
}

SettingsSection<Settings> fetch_section() {
  using Fetch = FetchSettings;
  const auto fetch = fields_of(&Settings::fetch);
  return {"fetch", "", {
    {"host_gap", fetch(&Fetch::host_gap, duration(0s, promised::longest_poll_crawl_delay)),
     "The least time from one response to the next request to that host, from `0s` to `1m`. A "
     "longer Crawl-delay wins.", {on_reload_without_etcd, Agreement::required}},
    {"address_connections", fetch(&Fetch::address_connections, count()),
     "The most requests that the cluster has open to [one IP address](behaviour.md#r18-servers), "
     "whatever their host names. Each node has an equal share, of at least one.",
     {on_reload_without_etcd, Agreement::required}},
    {"address_rate", fetch(&Fetch::address_rate, count()),
     "The most that it sends to one address in a second, shared in the same way.",
     {on_reload_without_etcd, Agreement::required}},
    {"min_interval", fetch(&Fetch::min_interval, duration(1ms)),
     "The least [interval](behaviour.md#r9-the-interval) of a feed that has none of its own.",
     reloads},
    {"max_interval", fetch(&Fetch::max_interval, duration(1ms)), "The greatest.", reloads},
    {"usual_interval", fetch(&Fetch::usual_interval, duration(1ms)),
     "Trades requests for delay. It is the interval of a feed that posts once a day at no "
     "particular time, and the others follow it. "
     "[Performance](performance.md#delay-against-requests) shows what each value buys.", reloads},
    {"shortest_interval", fetch(&Fetch::shortest_interval, duration(1ms)),
     "The least that a feed's own `min_interval` or `max_interval` may be. If `min_interval` is "
     "less, that is the least.", reloads},
    {"pages", fetch(&Fetch::pages, on_or_off()),
     "Whether an entry that has no image gets one from its article's page. If `false`, no page is "
     "requested.", reloads},
    {"icons", fetch(&Fetch::icons, on_or_off()),
     "Whether feeds get icons. If `false`, no icon is requested.", reloads},
    {"allow_networks", fetch(&Fetch::allow_networks, list_of(network())),
     R"(Non-public networks that may be fetched from, such as `["10.1.0.0/16"]`. )"
     "All others are refused."},
    {"ca_file", fetch(&Fetch::ca_file, path()), "A PEM bundle that replaces the system's CAs.",
     {.agreement = Agreement::none, .by_default = "the system's"}},
    {"name_servers", fetch(&Fetch::name_servers, list_of(name_server())),
     "A list of resolvers, each `ADDRESS` or `ADDRESS:PORT`. They are asked only for the family of "
     "the address that the node sends from or, without one, for the families that it has routes "
     "for.", {.by_default = "the system's"}},
    {"memory_budget", fetch(&Fetch::memory_budget, size(promised::feed_bytes)),
     "Per node, for [reading, parsing and writing responses](behaviour.md#r16-size-and-time). At "
     "least `50MB`, to hold the largest feed."},
    {"sandbox", fetch(&Fetch::sandbox_required, either("required", true, "optional", false)),
     "Publishers' bytes are parsed in [processes that a seccomp filter confines]"
     "(architecture.md#parsers). Where the machine refuses that filter, `node`, `run` and `check` "
     "say so and exit with status 2. `optional` lets them parse unconfined there, with the node's "
     "own rights."}}};
}

SettingsSection<Settings> events_section() {
  const auto events = fields_of(&Settings::events);
  return {"events", "", {
    {"retention", events(&EventSettings::retention, duration(1s)),
     "How long events are kept. They stay longer while a consumer that has ever acknowledged "
     "anything has not read them.", reloads},
    {"disk_budget", events(&EventSettings::disk_budget, size()),
     "Per node. From 90% of it, the oldest events that every consumer has acknowledged are dropped "
     "early, down to 80%. If unread events fill it, polling pauses and names their consumer. A "
     "consumer that has never acknowledged anything does not count once another has.", reloads}}};
}

SettingsSection<Settings> content_section() {
  return {"content", "", {
    {"embed_hosts", field(list_of(host_name()), &Settings::embed_hosts),
     "A list of hosts, with their subdomains, whose `https` frames "
     "[stay in an entry](feeds.md#the-sanitiser), sandboxed. Any other embed becomes a link. Their "
     "scripts run, so never list your reader's own host.", reloads},
    {"raw", field(on_or_off(), &Settings::raw_content),
     "Gives entries `content_raw` too, which is the publisher's own HTML, for an application that "
     "has filters of its own. It is not safe to show, and about doubles an entry's size. A stored "
     "entry gains it when it next changes.", reloads}}};
}

SettingsSection<Settings> mirror_section() {
  const auto mirror = fields_of(&Settings::mirror);
  return {"mirror", "", {
    {"disk_budget", mirror(&MirrorSettings::disk_budget, size()),
     "For the compressed documents of [the mirror](mirror.md). Each node has the share of it that "
     "it has of the shards. A feed whose document does not fit gives its readers an error.",
     reloads},
    {"feeds_per_token", mirror(&MirrorSettings::feeds_per_token, count()),
     "The most feeds that one token may bring into the mirror.", reloads}}};
}

SettingsSection<Settings> log_section() {
  return {"log", "", {
    {"requests", field(path(), &Settings::request_log),
     "A file that gets one JSON line for each request: `at`, `node`, `purpose`, `url` without its "
     "query, `status`, `error`, `seconds` and `bytes`. The bot never trims it, and opens it anew "
     "at each reload. Under the systemd unit, put it in `/var/log/serenebot`.",
     {on_reload, Agreement::none}}}};
}

SettingsSection<Settings> websub_section() {
  return {"websub", "", {
    {"callback_url", field(url_prefix(), &Settings::websub_callback),
     "Turns [WebSub](behaviour.md#r17-hubs-and-pushes) on. Hubs call URLs below this one, such as "
     "`https://serenereader.com/bot/websub`. Have your proxy pass GET and POST for them to any "
     "node's `public` listener, with the path unchanged."}}};
}

SettingsSection<HostGroup> host_group_section() {
  return {"host_group",
    "Makes a domain and all its subdomains one host, with one queue. Use it for a platform that needs\n"
    "more care than the limits for an address give it.", {
    {"suffix", field(host_name(), &HostGroup::suffix), "Such as `tumblr.com`.",
     {.agreement = Agreement::required, .required = true}},
    {"gap", field(optional(duration(0s, promised::longest_poll_crawl_delay)), &HostGroup::gap),
     "The group's own gap, from `0s` to `1m`.",
     {.agreement = Agreement::required, .by_default = "`host_gap`"}}}};
}

SettingsSection<Platform> platform_section() {
  constexpr SettingRules required{.required = true};
  return {"platform",
    "Gives a [WebSub hub](behaviour.md#r17-hubs-and-pushes) to feeds that name none. Add only a hub\n"
    "that its platform documents. YouTube's is built in.", {
    {"feed_prefix", field(url(), &Platform::feed_prefix),
     "How the URLs of its feeds begin, such as `https://video.example/feeds?channel=`. The scheme "
     "and a `www.` make no difference.", required},
    {"topic_prefix", field(url(), &Platform::topic_prefix),
     "What takes the place of that in a topic. The rest of the feed's URL follows, up to any `&`.",
     required},
    {"hub", field(url(), &Platform::hub), "Where to subscribe.", required}}};
}

SettingsSection<NodeSettings> node_section() {
  using Node = NodeSettings;
  const auto listener = optional(endpoint());
  return {"node",
    "With no such section there is [the default node](#one-node-with-no-set-up). A node refuses to\n"
    "start if its machine lacks an address that it must bind to.", {
    {"name", field(node_name(), &Node::name), "Letters, digits, `-` and `_`.", {.required = true}},
    {"address", passing_on(listener, &Node::address, &Node::listen),
     "Where other nodes and the shell reach this one, over mutual TLS. They dial it as written.",
     {.required = true}},
    {"listen", field(listener, &Node::listen),
     "The listener to bind for that, such as `0.0.0.0:4201`, where a container's published port or "
     "NAT supplies `address`.",
     {.agreement = Agreement::none, .needs = "address", .by_default = "`address`"}},
    {"egress", {read_egress, spell_egress},
     "The IP address that publishers see, listed at `/bot/ips.json`. It may be a list of one IPv4 "
     "and one IPv6 address; the second then serves publishers that have only IPv6, and must be an "
     "address of the machine.", {.required = true}},
    {"data", field(path(), &Node::data), "The folder of the node's store.",
     {.agreement = Agreement::none, .required = true}},
    {"api", field(listener, &Node::api),
     "The listener for the [HTTP API](integrating.md), metrics and the status page. It speaks "
     "plain HTTP, so keep it private.", local},
    {"public", field(listener, &Node::public_pages),
     "The listener for `/bot`, `/bot/ips.json`, the key directory and WebSub's callbacks. It "
     "speaks plain HTTP, so put a TLS proxy in front.", local},
    {"bind", passing_on(local_address(), &Node::bind, &Node::on_demand_bind),
     "The local address of outgoing requests, or `any`. Set it only where NAT supplies `egress`.",
     {.agreement = Agreement::none, .by_default = "`egress`"}},
    {"on_demand_bind", field(local_address(), &Node::on_demand_bind),
     "The same for first adds and first icons, which may leave from any address.",
     {.agreement = Agreement::none, .by_default = "`bind`"}}}};
}
// clang-format on

}  // namespace

const SettingsTable& settings_table() {
  static const SettingsTable table{
      {bot_section(), cluster_section(), fetch_section(), events_section(), content_section(),
       mirror_section(), log_section(), websub_section()},
      host_group_section(),
      platform_section(),
      node_section()};
  return table;
}

}  // namespace serene
