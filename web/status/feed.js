// One feed: its state, its polls and entries, and what can be done to it.

import { ifAllowed } from "./access.js";
import { Actions } from "./actions.js";
import { get } from "./api.js";
import { html } from "./dom.js";
import { weekForecast } from "./forecast.js";
import { pagedList } from "./listing.js";
import { feedStatus } from "./lists.js";
import {
  answered, aside, button, card, cautions, facts, feedLink, hostLink, notice, table, when,
} from "./parts.js";
import { Watch } from "./watch.js";
import { duration, relative, sentence } from "./words.js";

/** @typedef {import("./types.js").ExplainedFeed} ExplainedFeed */

/** @param {ExplainedFeed} feed */
function state(feed) {
  return [
    feed.last_error && notice("bad", sentence(`the last poll failed: ${feed.last_error.message}`)),
    feed.waiting_for && notice("caution", sentence(`it is waiting for ${feed.waiting_for}`)),
    feed.push_error && notice("caution", sentence(feed.push_error)),
    ...cautions(feed.warnings),
    facts("facts", [
      ["Title", feed.title],
      ["Status", feedStatus(feed)],
      ["Last poll", when(feed.last_poll_at) ?? "none yet"],
      ["Next poll", when(feed.next_poll_at) ?? "none"],
      ["Next poll reason", feed.next_poll_reason],
      ["Failures in a row", feed.failures > 0 && feed.failures],
      ["Usual interval", duration(feed.interval_seconds)],
      ["Least interval", feed.min_interval],
      ["Most interval", feed.max_interval],
      ["Priority", feed.priority],
      ["Host", hostLink(feed.host)],
      ["Node", feed.node],
      ["Fetched from", feed.fetch_url !== feed.url && feed.fetch_url],
      ["Same as", feed.same_as && feedLink(feed.same_as)],
      ["Site", feed.site_url],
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
    ["When", (poll) => when(poll.at)],
    ["HTTP", (poll) => String(poll.status ?? "no answer")],
    ["Outcome", (poll) => poll.outcome.replaceAll("_", " ")],
    ["Entries", (poll) => poll.entries],
  ], "It has not been polled yet.");
}

/** @param {import("./types.js").Entry[]} entries */
function entryTable(entries) {
  return table(entries, (entry) => entry.key, [
    ["Entry", ({ title, url }) => html("div", "", title ?? "No title", url && aside(url)), "long"],
    ["Published", (entry) => when(entry.published)],
  ]);
}

/** @param {import("./types.js").Feed} feed @returns {import("./actions.js").Outcome} */
function afterRefresh({ status, next_poll_at }) {
  if (status === "backoff" && next_poll_at && Date.parse(next_poll_at) > Date.now()) {
    return ["caution",
      `A refresh does not shorten a backoff. The next poll is ${relative(next_poll_at)}.`];
  }
  return ["good", "The feed was made due, and is polled as soon as its host allows."];
}

/** @param {string} url @returns {import("./parts.js").View} */
export function feedView(url) {
  /** @type {Watch<ExplainedFeed>} */
  const feed = new Watch((signal) => get("feed", { url }, signal), 2000);
  /** @type {Watch<{forecast: import("./types.js").ForecastDay[]}>} */
  const week = new Watch((signal) => get("forecast", { url }, signal), 10_000);
  const entries = pagedList("entries", "entry", { url }, entryTable);
  const actions = new Actions(feed);
  let confirming = false;

  const refresh = () => actions.send("Refresh", "POST", "refresh", { url }, afterRefresh);
  const unsubscribe = () => {
    confirming = false;
    actions.send("Unsubscribing", "DELETE", "feeds", { url }, () => ["good", "Unsubscribed."]);
  };
  const controls = () => [
    html("div", { class: "row controls", "data-key": "controls" },
      ...ifAllowed("app", "Refreshing and unsubscribing",
        button("Refresh", refresh, ""),
        button("Unsubscribe…", () => { confirming = true; }))),
    confirming && html("div", { class: "notice bad row", role: "alert", "data-key": "confirm" },
      html("span", "", "Stop polling this feed, and forget its settings and entries?"),
      button("Keep it", () => { confirming = false; }),
      button("Yes, unsubscribe", unsubscribe, "danger")),
  ];

  const draw = () => [
    card(url, "wide", ...answered(feed, (value) => [...state(value), ...controls()]),
      actions.draw()),
    feed.value && card("Recent polls", "half", pollTable(feed.value.recent_polls)),
    feed.value && card("Entries", "half", ...(feed.value.private
      ? ifAllowed("app", "A private feed's entries", ...entries.draw()) : entries.draw())),
    feed.value && card("Weekly forecast", "half",
      ...answered(week, ({ forecast }) => weekForecast(forecast))),
  ];
  return { watches: [feed, week, entries.watch], draw };
}
