// The feeds that fail, grouped by cause. They are read from the stores, so a restart hides none.

import { html } from "./dom.js";
import { LIST_REST_MS, LIST_THRIFT, readPart } from "./listing.js";
import { nextPoll } from "./lists.js";
import {
  answered, aside, button, card, cautions, feedLink, link, notice, readWhen, route, table, when,
} from "./parts.js";
import { Watch } from "./watch.js";
import { counted } from "./words.js";

/** @typedef {import("./types.js").Feed} Feed */
/**
 * `unfinished` has the statuses that were not read to their end.
 * @typedef {{causes: [string, Feed[]][], count: number, complete: boolean, unfinished: string[],
 *   warnings: string[]}} Failing
 */

const STATUSES = ["backoff", "gone", "disallowed"];
const MOST_OF_A_STATUS = 500;
const FIRST_SHOWN = 10;
const CAUSES = new Map([
  ["dns", "The name does not resolve"],
  ["connect", "The connection fails"],
  ["tls", "TLS fails"],
  ["timeout", "The server is too slow"],
  ["rate_limited", "The server asks us to slow down"],
  ["bot_challenge", "A bot challenge is in the way"],
  ["redirect_loop", "The redirects never end"],
  ["not_a_feed", "The answer is not a feed"],
  ["unreadable", "The answer cannot be read"],
  ["too_large", "The answer is too large"],
  ["blocked_address", "The address is blocked"],
]);

/** @param {Feed} feed */
function causeOf({ status, last_error: error }) {
  if (status === "gone") return "The feed is gone";
  if (status === "disallowed") return "robots.txt disallows it";
  if (error?.code === "http_error") {
    return `The server answers ${error.http_status ? `HTTP ${error.http_status}` : "an error"}`;
  }
  return error ? CAUSES.get(error.code) ?? `The error ${error.code}` : "No cause is recorded";
}

/** @param {AbortSignal} signal @returns {Promise<Failing>} */
async function readFailing(signal) {
  /**
   * By URL, as a feed may change its status between two reads.
   * @type {Map<string, Feed>}
   */
  const feeds = new Map();
  const warnings = new Set();
  const unfinished = [];
  for (const status of STATUSES) {
    /** @type {import("./listing.js").Part<Feed>} */
    const part = await readPart("feeds", { status }, MOST_OF_A_STATUS, signal);
    for (const feed of part.rows) feeds.set(feed.url, feed);
    for (const warning of part.warnings) warnings.add(warning);
    if (part.cursor) unfinished.push(status);
  }
  /** @type {Map<string, Feed[]>} */
  const causes = new Map();
  for (const feed of feeds.values()) {
    const cause = causeOf(feed);
    if (!causes.get(cause)?.push(feed)) causes.set(cause, [feed]);
  }
  return {
    causes: [...causes].sort(([, a], [, b]) => b.length - a.length),
    count: feeds.size,
    complete: unfinished.length === 0 && warnings.size === 0,
    unfinished,
    warnings: [...warnings],
  };
}

export function watchFailing() {
  return new Watch(readFailing, LIST_REST_MS, LIST_THRIFT);
}

/** @param {Failing} failing */
export function failingCount({ count, complete }) {
  if (count === 0) {
    return complete ? "No feed is failing" : "Unknown: not all feeds could be read";
  }
  return `${complete ? "" : "At least "}${counted(count, "feed is", "feeds are")} failing`;
}

/** @param {Failing} failing */
function gaps({ warnings, unfinished }) {
  return [...cautions(warnings), ...unfinished.map((status) => notice("caution",
    `The list is partial: more feeds may have the status ${status}. `,
    link(route("feeds", { status }), "Page through them all")))];
}

/** @param {Failing} failing */
export function causeTable(failing) {
  return [...gaps(failing), table(failing.causes, ([cause]) => cause, [
    ["Cause", ([cause]) => link(route("failing", { cause }), cause), "long"],
    ["Feeds", ([, feeds]) => feeds.length],
  ], `${failingCount(failing)}.`)];
}

/** @param {string} cause @param {Feed[]} feeds @param {boolean} all */
function causeCard(cause, feeds, all) {
  const shown = all ? feeds : feeds.slice(0, FIRST_SHOWN);
  return html("section", { class: "card wide cause", "data-key": cause },
    html("h2", "", cause, html("span", "faint", ` · ${counted(feeds.length, "feed")}`)),
    table(shown, (feed) => feed.url, [
      ["Feed", (feed) => feedLink(feed.url), "long"],
      ["Last error", (feed) => feed.last_error?.message, "prose"],
      ["Failures", (feed) => feed.failures],
      ["Last poll", (feed) => when(feed.last_poll_at)],
      ["Next poll", (feed) => nextPoll(feed) ?? "none"],
    ]),
    shown.length < feeds.length &&
      aside(link(route("failing", { cause }), `Show all ${counted(feeds.length, "feed")}`)));
}

/**
 * @param {Watch<Failing>} watch @param {string} only The one cause to show, if any.
 * @returns {import("./parts.js").View}
 */
export function failingView(watch, only) {
  const draw = () => [
    card("Failing feeds", "wide", ...answered(watch, (failing) => [
      ...gaps(failing),
      html("div", "row pager",
        html("span", "", `${failingCount(failing)}. ${readWhen(watch)} `,
          only && link(route("failing"), "Show every cause")),
        button("Read again", () => watch.restart())),
    ])),
    ...(watch.value?.causes ?? []).filter(([cause]) => !only || cause === only)
      .map(([cause, feeds]) => causeCard(cause, feeds, only !== "")),
  ];
  return { watches: [watch], draw };
}
