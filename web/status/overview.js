// The first view: what needs attention, and then the cluster's figures.

import { ifAllowed } from "./access.js";
import { Actions } from "./actions.js";
import { get } from "./api.js";
import { chart, shardBar } from "./charts.js";
import { hasFullLog, isAllPaused, isReady, SHARDS, unservedShards } from "./cluster.js";
import { html } from "./dom.js";
import { causeTable } from "./failing.js";
import {
  answered, aside, badge, card, cautions, facts, hostLink, link, readWhen, route, table, UNREAD,
  when,
} from "./parts.js";
import { lasts } from "./time.js";
import {
  clusterTroubles, consumerTroubles, feedTroubles, isBehind, unlessRecent,
} from "./troubles.js";
import { Watch } from "./watch.js";
import { duration, lasting, number, size } from "./words.js";

/** @typedef {import("./cluster.js").Sample} Sample */
/** @typedef {import("./cluster.js").Member} Member */
/** @typedef {import("./types.js").Consumers} Consumers */
/** @typedef {import("./failing.js").Failing} Failing */

const OVERDUE_COUNTED = 10_000; // a node stops counting at about this many
const UNKNOWN = "unknown";

/**
 * A part of a count is a lower bound, and a part that is zero says nothing.
 * @param {number} count @param {boolean} complete
 */
function atLeast(count, complete) {
  return complete ? number(count) : count > 0 ? `${number(count)}+` : UNKNOWN;
}

/** @param {Sample} sample @param {Watch<Failing>} failing */
function totals({ stats, nodes, whole }, failing) {
  const { polls, not_modified } = stats;
  const uncounted = stats.nodes.some(({ overdue = 0 }) => overdue >= OVERDUE_COUNTED);
  const everyNode = stats.nodes.every((node) => node.polls !== undefined);
  // A node that cannot confirm its shards counts what others may own by now.
  /** @param {number} count */
  const ofShards = (count, complete = true) =>
    unservedShards(nodes) === SHARDS ? UNKNOWN : atLeast(count, whole && complete);
  const failed = failing.failure ? undefined : failing.value;
  return [
    card("Now", "half", facts("totals", [
      ["Feeds", ofShards(stats.feeds)],
      [`Failing${failed ? unlessRecent(failing) : ""}`,
        failed ? atLeast(failed.count, failed.complete) : UNKNOWN],
      ["Hosts", ofShards(stats.hosts)],
      ["Overdue", ofShards(stats.overdue, !uncounted)],
      ["In flight", ofShards(stats.in_flight)],
    ])),
    card("Since each node started", "half", facts("totals", [
      ["Polls", atLeast(polls, everyNode)],
      ["Answered 304", polls ? `${number((100 * not_modified) / polls)}%` : "–"],
      ["Entries", atLeast(stats.entries, everyNode)],
      ["Errors", atLeast(stats.errors, everyNode)],
    ])),
  ];
}

/** @param {Member} node */
function eventLog(node) {
  const { event_log_bytes: bytes, event_log_budget_bytes: budget } = node;
  if (bytes === undefined || budget === undefined) return undefined;
  const words = `${size(bytes)} of ${size(budget)}`;
  return hasFullLog(node) ? badge("bad", words) : words;
}

/** @param {Member} node @param {boolean} stale */
function nodeState(node, stale) {
  if (stale) return badge("plain", "Unknown");
  if (!node.up) return badge("bad", "No answer");
  if (!isReady(node)) return badge("bad", "Not ready");
  return node.draining ? badge("caution", "Draining") : badge("good", "Ready");
}

/** @param {Member[]} nodes @param {boolean} stale */
function nodeCard(nodes, stale) {
  return card("Nodes and shards", "wide", shardBar(nodes),
    table(nodes, (node) => node.name, [
      ["Node", (node) => html("strong", "", node.name)],
      ["State", (node) => nodeState(node, stale)],
      ["Egress", ({ egress, ipv6_egress }) =>
        ipv6_egress ? html("div", "", egress, aside(ipv6_egress)) : egress],
      ["Version", (node) => node.version],
      ["Shards", (node) => node.up && node.shards],
      ["Standby", (node) => node.up && node.standby_shards],
      ["Unprotected", (node) => node.up && node.unprotected_shards],
      ["Moving", (node) => node.up && node.moving_shards],
      ["Copy lag", (node) => node.up && duration(node.replication_lag_seconds), "number"],
      ["Feeds", (node) => node.feeds],
      ["Polls", (node) => node.polls],
      ["Errors", (node) => node.errors],
      ["Lag", ({ shards, lag_seconds }) =>
        shards > 0 && lag_seconds !== undefined && duration(lag_seconds), "number"],
      ["Event log", eventLog, "number"],
    ]),
    nodes.length === 1 && aside("A single node keeps no second copy of its shards."));
}

/** @param {Consumers} answer */
function consumerTable({ consumers, warnings = [] }) {
  const complete = warnings.length === 0;
  return [...cautions(warnings), table(consumers, (consumer) => consumer.name, [
    ["Consumer", (consumer) => consumer.name, "long"],
    ["State", (consumer) => isBehind(consumer) ? badge("caution", "Behind")
      : consumer.lag > 0 ? badge("plain", "Has unread events")
        : complete ? badge("good", "Up to date") : badge("plain", "Unknown")],
    ["Unread", (consumer) => atLeast(consumer.lag, complete), "number"],
    ["Oldest unread", (consumer) => when(consumer.oldest_unread_at)],
  ], complete ? "No consumer has read any events." : UNREAD)];
}

/** @param {Sample} sample */
function hostCards(sample) {
  const { whole, stats: { paused_hosts, busiest_hosts } } = sample;
  const paused = paused_hosts.filter((row) => lasts(row.paused_until));
  const none = isAllPaused(sample) ? "No host has a pause of its own." : "No host is paused.";
  /** @param {unknown[]} rows */
  const partial = (rows) => !whole && rows.length > 0 &&
    aside("The list is partial, as some shards could not be read.");
  return [
    card("Paused hosts", "half",
      table(paused, (row) => row.host, [
        ["Host", (row) => hostLink(row.host), "long"],
        ["Paused", (row) => lasting(row.paused_until)],
      ], whole ? none : UNREAD),
      partial(paused),
      ...ifAllowed("admin", "Pausing and resuming all hosts"),
      paused_hosts.length >= 10 && aside("The list may be partial, as each node names ten. ",
        link(route("hosts", { show: "paused" }), "Search for the rest"))),
    card("Busiest hosts", "half",
      table(busiest_hosts, (row) => row.host, [
        ["Host", (row) => hostLink(row.host), "long"],
        ["Queued", (row) => row.queued],
        ["Requests", (row) => row.requests],
      ], whole ? "No host has requests waiting." : UNREAD),
      partial(busiest_hosts)),
  ];
}

/**
 * @param {import("./cluster.js").Cluster} cluster @param {Watch<Failing>} failing
 * @returns {import("./parts.js").View}
 */
export function overview(cluster, failing) {
  /** @type {Watch<Consumers>} */
  const consumers = new Watch((signal) => get("consumers", {}, signal), 4000, 2);
  const actions = new Actions(cluster);

  function draw() {
    const sample = cluster.value;
    if (!sample) return [];
    const stale = cluster.failure !== undefined;
    return [
      html("div", "wide stack", ...clusterTroubles(sample, actions),
        ...(stale ? [] : [...consumerTroubles(consumers), feedTroubles(failing)])),
      ...totals(sample, failing),
      chart(sample, "polls", "Polls a second", number, stale),
      chart(sample, "lag", "Lag", duration, stale),
      chart(sample, "errors", "Errors a second", number, stale),
      nodeCard(sample.nodes, stale),
      card("Failing feeds", "half",
        ...answered(failing, (value) => [...causeTable(value), aside(readWhen(failing))])),
      card("Consumers", "half",
        ...answered(consumers, (value) => [...consumerTable(value), aside(readWhen(consumers))])),
      ...hostCards(sample),
    ];
  }
  return { watches: [consumers, failing], draw };
}
