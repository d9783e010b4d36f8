// One feed: its state, its polls and entries, and what can be done to it.

import { ifAllowed } from "./access.js";
import { Actions, confirmation } from "./actions.js";
import { readable } from "./addresses.js";
import { get } from "./api.js";
import { html } from "./dom.js";
import { weekForecast } from "./forecast.js";
import { pagedList } from "./listing.js";
import { feedStatus, nextPoll } from "./lists.js";
import {
  answered, aside, brief, button, card, cautions, exactly, facts, feedLink, hostLink, nearMatches,
  notice, table, when,
} from "./parts.js";
import { lasts, secondsSince } from "./time.js";
import { Watch } from "./watch.js";
import { clock, duration, relative, sentence } from "./words.js";

/** @typedef {import("./types.js").ExplainedFeed & {rules_until?: string}} ExplainedFeed */
/** @typedef {import("./actions.js").Outcome} Outcome */

// With these outcomes, the request for the feed was never made.
const UNSENT = ["robots_disallowed", "blocked_address", "host_paused", "dns"];
const WANTED_BY = {
  application: "", mirror: "only the mirror", both: "the application and the mirror",
};

/**
 * With the end of the rules that disallow it, if any do and that can be read.
 * @param {string} url @param {AbortSignal} signal @returns {Promise<ExplainedFeed>}
 */
async function readFeed(url, signal) {
  /** @type {ExplainedFeed} */
  const feed = await get("feed", { url }, signal);
  if (feed.status !== "disallowed") return feed;
  /** @type {{robots: import("./types.js").Robots[]}} */
  const { robots } = await get("host", { host: feed.host }, signal).catch(() => ({ robots: [] }));
  const rules = robots.find(({ origin }) => feed.fetch_url.startsWith(`${origin}/`));
  return { ...feed, rules_until: rules?.expires_at };
}

/** @param {ExplainedFeed} feed */
function lastFailure({ status, last_error, rules_until }) {
  if (status !== "disallowed") {
    return last_error && notice("bad", sentence(`the last poll failed: ${last_error.message}`));
  }
  const rules = !rules_until ? "hold until they expire"
    : lasts(rules_until) ? `hold until ${clock(Date.parse(rules_until))}, ${relative(rules_until)}`
      : "have expired, and are fetched again at the next poll";
  return notice("bad",
    `robots.txt disallows it, so it is not requested. The stored rules ${rules}.`);
}

/** @param {ExplainedFeed} feed */
function state(feed) {
  return [
    lastFailure(feed),
    feed.waiting_for && notice("caution", sentence(`it is waiting for ${feed.waiting_for}`)),
    feed.push_error && notice("caution", sentence(feed.push_error)),
    ...cautions(feed.warnings),
    facts("facts", [
      ["Title", feed.title && brief(feed.title)],
      ["URL in ASCII", readable(feed.url) !== feed.url && feed.url],
      ["Status", feedStatus(feed)],
      ["Wanted by", WANTED_BY[feed.wanted_by]],
      ["Last poll", when(feed.last_poll_at) ?? "none yet"],
      ["Next poll", nextPoll(feed) ?? "none"],
      ["Next poll reason", feed.next_poll_reason],
      ["Failures in a row", feed.failures > 0 && feed.failures],
      ["Usual interval", duration(feed.interval_seconds)],
      ["Least interval", feed.min_interval],
      ["Most interval", feed.max_interval],
      ["Priority", feed.priority],
      ["Host", hostLink(feed.host)],
      ["Node", feed.node],
      ["Fetched from", feed.fetch_url !== feed.url && readable(feed.fetch_url)],
      ["Same as", feed.same_as && feedLink(feed.same_as)],
      ["Site", feed.site_url && readable(feed.site_url)],
      ["WebSub", feed.push && `${feed.push.hub}; the lease ends ${relative(feed.push.expires_at)}`],
      ["ETag", feed.etag],
      ["Last-Modified", feed.last_modified],
      ["Private", feed.private && "yes"],
    ]),
  ];
}

/** @param {import("./types.js").Poll[]} polls */
function pollTable(polls) {
  return table([...polls].reverse(), (poll) => poll.at, [
    ["When", (poll) => exactly(poll.at)],
    ["HTTP", ({ status, outcome }) =>
      String(status ?? (UNSENT.includes(outcome) ? "not sent" : "no answer"))],
    ["Outcome", (poll) => poll.outcome.replaceAll("_", " ")],
    ["Entries", (poll) => poll.entries],
  ], "It has not been polled yet.");
}

/** @param {import("./types.js").Entry[]} entries */
function entryTable(entries) {
  return table(entries, (entry) => entry.key, [
    ["Entry", ({ title, url }) =>
      html("div", "", brief(title ?? "No title"), url && aside(readable(url))), "long"],
    ["Published", (entry) => when(entry.published)],
  ]);
}

/** @param {ExplainedFeed} before @param {ExplainedFeed | undefined} feed @returns {Outcome} */
function afterRefresh(before, feed) {
  if (!feed) return false;
  const { status, next_poll_at, recent_polls } = feed;
  if (status === "disallowed") {
    return ["caution", "A refresh sends no request while the stored rules disallow the feed."];
  }
  if (JSON.stringify(recent_polls) !== JSON.stringify(before.recent_polls)) {
    return [status === "active" ? "good" : "caution",
      "The feed was made due, and has been polled."];
  }
  if (status === "backoff" && next_poll_at && secondsSince(next_poll_at) < 0) {
    return ["caution",
      `A refresh does not shorten a backoff. The next poll is ${relative(next_poll_at)}.`];
  }
  return ["good", "The feed was made due, and is polled as soon as its host allows."];
}

/** @param {string} url @returns {import("./parts.js").View} */
export function feedView(url) {
  /** @type {Watch<ExplainedFeed>} */
  const feed = new Watch((signal) => readFeed(url, signal), 2000);
  /** @type {Watch<{forecast: import("./types.js").ForecastDay[]}>} */
  const week = new Watch((signal) => get("forecast", { url }, signal), 10_000);
  const entries = pagedList("entries", "entry", { url }, entryTable);
  const actions = new Actions(feed);
  let confirming = false;

  /** @param {ExplainedFeed} shown */
  const refresh = (shown) => actions.send("Refresh", "POST", "refresh", { url },
    (latest) => afterRefresh(shown, latest));
  const unsubscribe = () => {
    confirming = false;
    actions.send("Unsubscribing", "DELETE", "feeds", { url },
      (latest) => !latest && ["good", "Unsubscribed."]);
  };
  /** @param {ExplainedFeed} shown */
  const controls = (shown) => [
    html("div", { class: "row controls", "data-key": "controls" },
      ...ifAllowed("app", "Refreshing and unsubscribing",
        button("Refresh", () => refresh(shown), ""),
        button("Unsubscribe…", () => { confirming = true; }))),
    confirming && confirmation("Stop polling this feed, and forget its settings and entries?" +
      (shown.wanted_by === "application" ? "" : " It leaves the mirror until a reader asks again."),
    "Keep it", () => { confirming = false; }, button("Yes, unsubscribe", unsubscribe, "danger")),
  ];

  function summary() {
    if (feed.failure?.code !== "not_found") {
      return answered(feed, (value) => [...state(value), ...controls(value)]);
    }
    return [notice("plain", "This feed is not subscribed."), nearMatches(feed.failure.candidates)];
  }

  /** @param {ExplainedFeed} shown */
  function entryList(shown) {
    if (shown.wanted_by === "mirror") {
      return [aside("No entries are kept, as only the mirror wants this feed.")];
    }
    return shown.private
      ? ifAllowed("app", "A private feed's entries", ...entries.draw()) : entries.draw();
  }

  const draw = () => [
    card(readable(url), "wide", ...summary(), actions.draw()),
    feed.value && card("Recent polls", "half", pollTable(feed.value.recent_polls)),
    feed.value && card("Entries", "half", ...entryList(feed.value)),
    feed.value && card("Weekly forecast", "half",
      ...answered(week, ({ forecast }) => weekForecast(forecast))),
  ];
  return { watches: [feed, week, entries.watch], draw };
}
