// One host: what the bot has sent to it, and how to slow or stop that.

import { ifAllowed } from "./access.js";
import { Actions } from "./actions.js";
import { get } from "./api.js";
import { dayTable } from "./days.js";
import { html } from "./dom.js";
import { pagedList } from "./listing.js";
import { feedTable } from "./lists.js";
import {
  answered, aside, button, card, cautions, facts, form, link, notice, route, table, when,
} from "./parts.js";
import { Watch } from "./watch.js";
import { duration, lasting } from "./words.js";

/** @typedef {import("./types.js").Host} Host */
/** @typedef {import("./types.js").ExplainedHost} ExplainedHost */
/** @typedef {import("./actions.js").Outcome} Outcome */

/**
 * The API describes any name, with zeros if it knows nothing of it.
 * @param {ExplainedHost} host
 */
function isKnown({ requests, recent, days, feeds, queued, in_flight }) {
  return requests + recent.length + days.length + (feeds ?? 0) + queued + in_flight > 0;
}

/** @param {ExplainedHost} host @param {string} asked Its group's name may stand for it. */
function state(host, asked) {
  const { paused_until, feeds, gap, crawl_delay } = host;
  const notices = [
    ...cautions(host.warnings),
    host.host !== asked && aside(`It counts as ${host.host}, to which all of this applies.`),
    paused_until && notice("caution", `Paused ${lasting(paused_until)}: ${host.pause_reason}.`),
    host.waiting_for && notice("caution", `Requests wait for ${host.waiting_for}.`),
    host.slowed_until &&
      notice("caution", `Its 429s have set the spacing ${lasting(host.slowed_until)}.`),
  ];
  if (!isKnown(host)) {
    return [...notices, notice("plain", "Unknown host: the bot has no record of contacting it.",
      feeds === 0 && " No feed is polled there.",
      gap !== null && ` Its gap is set to ${duration(gap)}.`)];
  }
  return [...notices, facts("facts", [
    ["Feeds", feeds ?? "unknown while a node is out of reach"],
    ["Requests", host.requests],
    ["Queued", host.queued],
    ["In flight", host.in_flight],
    ["Spacing", duration(host.spacing)],
    ["Gap", gap === null ? "as configured" : `${duration(gap)}, set by an operator`],
    ["Crawl-delay", crawl_delay === null ? "none" : duration(crawl_delay)],
    ["A round takes", host.round_seconds > 0 && `at least ${duration(host.round_seconds)}`],
    ["Address", host.address],
    ["Node", host.node],
  ])];
}

/** @param {import("./types.js").Sent[]} requests */
function requestTable(requests) {
  return table([...requests].reverse(), ({ at, url }) => `${at} ${url}`, [
    ["URL", (request) => request.url, "long"],
    ["When", (request) => when(request.at)],
    ["Purpose", (request) => request.purpose.replaceAll("_", " ")],
    ["HTTP", (request) => String(request.status ?? "no answer")],
    ["Error", (request) => request.error?.replaceAll("_", " ")],
  ]);
}

/** @param {import("./types.js").Robots[]} files */
function robotsTable(files) {
  return table(files, (robots) => robots.origin, [
    ["Origin", (robots) => robots.origin, "long"],
    ["HTTP", (robots) => String(robots.status ?? "no answer")],
    ["Fetched", (robots) => when(robots.fetched_at)],
    ["Expires", (robots) => when(robots.expires_at)],
    ["Group", (robots) => robots.group],
    ["Rules", (robots) => robots.rules],
    ["Crawl-delay", ({ crawl_delay }) => crawl_delay !== null && duration(crawl_delay)],
  ], "It has not been fetched.");
}

/** @param {Host} host @returns {Outcome} */
function afterPause({ paused_until }) {
  return paused_until ? ["good", "The host is paused."] : ["caution", "The pause is already over."];
}

/** @param {Host} host @returns {Outcome} */
function afterResume({ paused_until, pause_reason }) {
  if (!paused_until) return ["good", "The host is no longer paused."];
  return ["caution",
    `The host stays paused, as only an operator's pause can be ended: ${pause_reason}.`];
}

/** @param {Host} host @returns {Outcome} */
function afterPace({ spacing, gap }) {
  const overruled = gap !== null && spacing > gap ? " A longer Crawl-delay wins over the gap." : "";
  return ["good", `Polls are ${duration(spacing)} apart.${overruled}`];
}

/** @param {string} id @param {string} label @param {string} placeholder */
function durationField(id, label, placeholder) {
  return html("label", "", label,
    html("input", { id, placeholder, autocomplete: "off", autocapitalize: "none" }));
}

/** @param {string} host @returns {import("./parts.js").View} */
export function hostView(host) {
  /** @type {Watch<ExplainedHost>} */
  const watch = new Watch((signal) => get("host", { host }, signal), 2000, 2);
  const feeds = pagedList("feeds", "feed", { host }, feedTable);
  const actions = new Actions(watch);

  /** @param {string} time */
  const pause = (time) => actions.send("Pausing", "POST", "pause", { host, for: time }, afterPause);
  const resume = () => actions.send("Resuming", "POST", "resume", { host }, afterResume);
  /** @param {string} gap */
  const pace = (gap) => actions.send("Pacing", "POST", "pace", { host, gap }, afterPace);
  /** @param {Host} shown */
  const controls = ({ paused_until }) => html("div", { class: "row controls", "data-key": "acts" },
    ...ifAllowed("admin", "Pausing, resuming and pacing",
      form("pause", pause,
        durationField("pause-for", "Pause for, such as 2h or 7d", "until resumed"),
        html("button", "", "Pause"), paused_until && button("Resume", resume)),
      form("pace", pace, durationField("gap", "Gap, from 0s to 1h", "as configured"),
        html("button", "", "Set pace"))));

  function draw() {
    const known = watch.value && isKnown(watch.value) ? watch.value : undefined;
    return [
      card(host, "wide", ...answered(watch, (value) => [...state(value, host), controls(value)]),
        actions.draw()),
      known && card("Recent requests", "wide", requestTable(known.recent)),
      known && card("Requests by day", "wide", dayTable(known.days)),
      known && card("robots.txt", "wide", robotsTable(known.robots)),
      known && card("Its feeds", "wide",
        aside(link(route("feeds", { host }), "Search or filter them")), ...feeds.draw()),
    ];
  }
  return { watches: [watch, feeds.watch], draw };
}
