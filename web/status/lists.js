// The searchable lists of feeds and of hosts.

import { html } from "./dom.js";
import { containing, pagedList, searchForm } from "./listing.js";
import {
  aside, badge, brief, card, feedLink, hostLink, link, route, table, when,
} from "./parts.js";
import { lasts, secondsSince } from "./time.js";
import { duration, lasting } from "./words.js";

/** @typedef {import("./types.js").Feed} Feed */
/** @typedef {import("./types.js").Host} Host */
/** @typedef {import("./parts.js").View} View */

/** @param {Feed} feed */
export function feedStatus({ status, waiting_for }) {
  if (status === "active") return waiting_for ? badge("caution", "waiting") : badge("good", status);
  return badge(status === "gone" ? "bad" : "caution", status);
}

/** @param {Feed} feed */
export function nextPoll({ next_poll_at: time }) {
  return time && html("span", "", secondsSince(time) > 0 && "due ", when(time));
}

/** @param {Feed} feed */
function named({ url, title, wanted_by }) {
  return html("div", "", feedLink(url), title && aside(brief(title)),
    wanted_by === "mirror" && aside("Only the mirror wants it."));
}

/** @param {Feed} feed */
function trouble({ waiting_for, last_error, warnings }) {
  const faults = last_error ? [last_error.message] : warnings;
  return (waiting_for ? [`waits for ${waiting_for}`, ...faults] : faults).join("; ");
}

/** @param {Feed[]} feeds */
export function feedTable(feeds) {
  return table(feeds, (feed) => feed.url, [
    ["Feed", named, "long"],
    ["Status", feedStatus],
    ["Trouble", trouble, "prose"],
    ["Node", (feed) => feed.node],
    ["Last poll", (feed) => when(feed.last_poll_at)],
    ["Next poll", nextPoll],
  ]);
}

/** @param {Host[]} hosts */
function hostTable(hosts) {
  return table(hosts, (host) => host.host, [
    ["Host", (host) => hostLink(host.host), "long"],
    ["Paused", ({ paused_until, pause_reason }) =>
      paused_until && lasts(paused_until) && `${lasting(paused_until)}: ${pause_reason}`, "prose"],
    ["Node", (host) => host.node],
    ["Spacing", (host) => duration(host.spacing)],
    ["Queued", (host) => host.queued],
    ["Requests", (host) => host.requests],
  ]);
}

/** @param {string[]} choices @param {string} chosen @param {(choice: string) => string} routeFor */
function filters(choices, chosen, routeFor) {
  return html("div", "tabs", ...["", ...choices].map((choice) =>
    html("a", { href: routeFor(choice), "aria-current": choice === chosen }, choice || "all")));
}

/** @param {Record<string, string>} query @returns {View} */
export function feedsView({ search = "", status = "", host = "" }) {
  const matches = containing(search,
    (/** @type {Feed} */ feed) => [feed.url, feed.fetch_url, feed.title]);
  const list = pagedList("feeds", "feed", { status, host }, feedTable, matches);
  /** @param {Record<string, string>} change */
  const varied = (change) => route("feeds", { search, status, host, ...change });
  const draw = () => [card("Feeds", "wide",
    html("div", "row tools",
      searchForm("Part of a URL or a title", search, (text) => varied({ search: text })),
      filters(["active", "backoff", "gone", "disallowed"], status,
        (choice) => varied({ status: choice }))),
    host && aside("Only those on ", hostLink(host), ". ", link(varied({ host: "" }), "Show all")),
    ...list.draw())];
  return { watches: [list.watch], draw };
}

/** @param {Record<string, string>} query @returns {View} */
export function hostsView({ search = "", show = "" }) {
  const named = containing(search, (/** @type {Host} */ host) => [host.host]);
  /** @param {Host} host */
  const paused = (host) => lasts(host.paused_until) && (named?.(host) ?? true);
  const list = pagedList("hosts", "host", {}, hostTable, show === "paused" ? paused : named);
  const draw = () => [card("Hosts", "wide",
    html("div", "row tools",
      searchForm("Part of a name", search, (text) => route("hosts", { search: text, show })),
      filters(["paused"], show, (choice) => route("hosts", { search, show: choice }))),
    ...list.draw())];
  return { watches: [list.watch], draw };
}
