// What needs attention, for the top of the overview.

import { ifAllowed } from "./access.js";
import { isReady, unprotectedShards, unservedShards } from "./cluster.js";
import { html } from "./dom.js";
import { failingCount } from "./failing.js";
import { button, grouped, link, notice, route } from "./parts.js";
import { secondsSince } from "./time.js";
import { ago, counted, duration, listed, sentence } from "./words.js";

/** @typedef {import("./cluster.js").Sample} Sample */
/** @typedef {import("./cluster.js").Member} Member */
/** @typedef {import("./types.js").Consumer} Consumer */
/** @template T @typedef {import("./watch.js").Watch<T>} Watch */

const LATE_SECONDS = 600;
const RECENT_SECONDS = 30;

/** @param {Consumer} consumer */
export function isBehind({ oldest_unread_at }) {
  return oldest_unread_at !== null && secondsSince(oldest_unread_at) > LATE_SECONDS;
}

/**
 * What to add to a figure that is read seldom.
 * @param {{secondsOld(): number}} watch
 */
export function unlessRecent(watch) {
  return watch.secondsOld() > RECENT_SECONDS ? `, as of ${ago(watch.secondsOld())}` : "";
}

/**
 * Nodes with the same trouble share a notice.
 * @param {Member[]} nodes
 */
function unreadyNodes(nodes) {
  return grouped(nodes.filter((node) => !isReady(node)), ({ up, trouble }) => `${up} ${trouble}`)
    .map(([, alike]) => {
      const [{ name, up, trouble }] = alike;
      const who = alike.length === 1 ? `node ${name} ${up ? "is" : "does"}`
        : `nodes ${listed(alike.map((node) => node.name))} ${up ? "are" : "do"}`;
      const why = trouble && trouble !== `node ${name} is out of reach` ? `: ${trouble}` : "";
      return notice("bad", sentence(`${who} not ${up ? "ready" : "answer"}${why}`));
    });
}

/**
 * The warnings of `nodes` say the same, and so are not shown.
 * @param {Member[]} nodes
 */
function differingSettings(nodes) {
  const items = nodes.filter((node) => node.differing_settings.length > 0).map((node) =>
    html("li", { "data-key": node.name },
      `Node ${node.name} has ${node.differing_settings.join("; ")}.`));
  return items.length > 0 &&
    notice("caution", "The nodes' settings differ.", html("ul", "", ...items));
}

/** @param {Sample} sample @param {import("./actions.js").Actions<Sample>} actions */
function drainingNodes({ nodes }, actions) {
  /** @param {string} name */
  const undrain = (name) => actions.send("Undraining", "POST", "undrain", { name }, (sample) =>
    Boolean(sample?.nodes.some((node) => node.name === name && node.up && !node.draining)) &&
      ["good", `Node ${name} takes shards again.`]);
  return nodes.filter((node) => node.draining).map(({ name }) =>
    html("div", { class: "notice caution row", "data-key": `draining ${name}` },
      html("span", "", `Node ${name} is draining, and takes no shards.`),
      ...ifAllowed("admin", "Draining and undraining",
        button(`Undrain ${name}`, () => undrain(name)))));
}

/** @param {Sample} sample @param {import("./actions.js").Actions<Sample>} actions */
export function clusterTroubles(sample, actions) {
  const { stats, nodes } = sample;
  const [unserved, unprotected] = [unservedShards(nodes), unprotectedShards(nodes)];
  const where = nodes.every((node) => node.up) ? "unserved" : "unserved or out of reach";
  return [
    ...unreadyNodes(nodes),
    unserved > 0 && notice("bad",
      `${counted(unserved, "shard is", "shards are")} ${where}, and left out of these figures.`),
    unprotected > 0 && notice("caution", `${counted(unprotected, "shard is", "shards are")} ` +
      "unprotected, with no current second copy. It is not safe to stop a node."),
    stats.warnings?.some((warning) => warning.startsWith("pause --all")) && notice("bad",
      "The pause of all hosts holds for some of them only. Pause all again, to complete it."),
    ...drainingNodes(sample, actions),
    actions.draw(),
    differingSettings(nodes),
    stats.lag_seconds > LATE_SECONDS && notice("caution",
      `Polls are late: one has waited ${duration(stats.lag_seconds)} for its node.`),
  ];
}

/** @param {Watch<import("./types.js").Consumers>} watch */
export function consumerTroubles(watch) {
  if (watch.failure) return [notice("caution", "The consumers could not be read.")];
  const { consumers, warnings } = watch.fresh() ?? { consumers: [], warnings: [] };
  /** @param {number} count */
  const events = (count) => `${warnings?.[0] ? "at least " : ""}${counted(count, "event")}`;
  return [
    ...consumers.filter(isBehind).map(({ name, lag }) => notice("caution",
      `The consumer ${name} is behind, with ${events(lag)} unread.`)),
    ...consumers.filter(({ missed }) => missed > 0).map(({ name, missed }) => notice("caution",
      `The consumer ${name} missed ${events(missed)} before it acknowledged any.`)),
  ];
}

/** @param {Watch<import("./failing.js").Failing>} watch */
export function feedTroubles(watch) {
  if (watch.failure) return notice("caution", "The failing feeds could not be read.");
  const failing = watch.value;
  return failing && failing.count > 0 && notice("caution",
    `${failingCount(failing)}${unlessRecent(watch)}. `,
    link(route("failing"), "See which and why"));
}
