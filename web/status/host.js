// One host: what the bot has sent to it, and how to slow or stop that.

import { ifAllowed } from "./access.js";
import { Actions } from "./actions.js";
import { readable } from "./addresses.js";
import { get } from "./api.js";
import { dayTable } from "./days.js";
import { html } from "./dom.js";
import { pagedList } from "./listing.js";
import { feedTable } from "./lists.js";
import {
  answered, aside, button, card, cautions, durationField, exactly, facts, form, link, notice, route,
  table, when,
} from "./parts.js";
import { lasts } from "./time.js";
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
    paused_until && lasts(paused_until) &&
      notice("caution", `Paused ${lasting(paused_until)}: ${host.pause_reason}.`),
    host.waiting_for && notice("caution", `Requests wait for ${host.waiting_for}.`),
    host.slowed_until && lasts(host.slowed_until) &&
      notice("caution", `Its 429s have set the spacing ${lasting(host.slowed_until)}.`),
  ];
  if (!isKnown(host)) {
    return [...notices, notice("plain", "Unknown host: the bot has no record of contacting it.",
      feeds === 0 && " No feed is polled there.",
      gap !== null && ` Its gap is set to ${duration(gap)}.`)];
  }
  return [...notices, facts("facts", [
    ["Name in ASCII", readable(host.host) !== host.host && host.host],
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
    ["URL", (request) => readable(request.url), "long"],
    ["When", (request) => exactly(request.at)],
    ["Purpose", (request) => request.purpose.replaceAll("_", " ")],
    ["HTTP", (request) => String(request.status ?? "no answer")],
    ["Error", (request) => request.error?.replaceAll("_", " ")],
  ]);
}

/** @param {import("./types.js").Robots[]} files */
function robotsTable(files) {
  return table(files, (robots) => robots.origin, [
    ["Origin", (robots) => readable(robots.origin), "long"],
    ["HTTP", (robots) => String(robots.status ?? "no answer")],
    ["Fetched", (robots) => when(robots.fetched_at)],
    ["Expires", (robots) => when(robots.expires_at)],
    ["Group", (robots) => robots.group],
    ["Rules", (robots) => robots.rules],
    ["Crawl-delay", ({ crawl_delay }) => crawl_delay !== null && duration(crawl_delay)],
  ], "None is stored for the origins of the recent requests.");
}

/** @param {Host | undefined} host @returns {Outcome} */
function afterPause(host) {
  return lasts(host?.paused_until ?? null) && ["good", "The host is paused."];
}

/** @param {Host | undefined} host @param {Host} resumed @returns {Outcome} */
function afterResume(host, { paused_until, pause_reason }) {
  if (host?.paused_until !== paused_until) return false;
  if (!paused_until) return ["good", "The host is no longer paused."];
  return ["caution",
    `The host stays paused, as this ends only an operator's pause of it alone: ${pause_reason}.`];
}

/** @param {Host | undefined} host @param {Host} paced @returns {Outcome} */
function afterPace(host, { spacing, gap }) {
  const overruled = gap !== null && spacing > gap ? " A longer Crawl-delay wins over the gap." : "";
  return host?.gap === gap && host.spacing === spacing &&
    ["good", `Polls are ${duration(spacing)} apart.${overruled}`];
}

/**
 * As the API takes it.
 * @param {?number} seconds
 */
function spelled(seconds) {
  if (seconds === null) return "";
  return Number.isInteger(seconds) ? `${seconds}s` : `${Math.round(seconds * 1000)}ms`;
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
  function controls({ paused_until, gap }) {
    return html("div", { class: "row controls", "data-key": "acts" },
      ...ifAllowed("admin", "Pausing, resuming and pacing",
        form("pause", pause,
          durationField("pause-for", "Pause for, such as 2h or 7d", "until resumed"),
          html("button", "", "Pause"), lasts(paused_until) && button("Resume", resume)),
        form("pace", pace,
          durationField("gap", "Gap, from 0s to 1h", "such as 10s",
            { value: spelled(gap), required: true }),
          html("button", "", "Set pace"), gap !== null && button("Remove pace", () => pace("")))));
  }

  function draw() {
    const known = watch.value && isKnown(watch.value) ? watch.value : undefined;
    return [
      card(readable(host), "wide",
        ...answered(watch, (value) => [...state(value, host), controls(value)]), actions.draw()),
      known && card("Recent requests", "wide", requestTable(known.recent)),
      known && card("Requests by day", "wide", dayTable(known.days)),
      known && card("robots.txt", "wide", robotsTable(known.robots)),
      known && card("Its feeds", "wide",
        aside(link(route("feeds", { host }), "Search or filter them")), ...feeds.draw()),
    ];
  }
  return { watches: [watch, feeds.watch], draw };
}
