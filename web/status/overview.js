// The first view: what needs attention, and then the cluster's figures.

import { get } from "./api.js";
import { chart, shardBar } from "./charts.js";
import { isReady, unprotectedShards, unservedShards } from "./cluster.js";
import { html } from "./dom.js";
import { causeTable, failingCount } from "./failing.js";
import {
  answered, aside, badge, card, cautions, facts, hostLink, link, notice, route, table, when,
} from "./parts.js";
import { Watch } from "./watch.js";
import { clock, counted, duration, lasting, number, secondsSince, sentence } from "./words.js";

/** @typedef {import("./cluster.js").Sample} Sample */
/** @typedef {import("./cluster.js").Member} Member */
/** @typedef {import("./types.js").Consumer} Consumer */
/** @typedef {import("./failing.js").Failing} Failing */

const OVERDUE_COUNTED = 10_000; // a node stops counting at about this many
const LATE_SECONDS = 600;

/** @param {Consumer} consumer */
function isBehind({ oldest_unread_at }) {
  return oldest_unread_at !== null && secondsSince(oldest_unread_at) > LATE_SECONDS;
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

/** @param {Sample} sample @param {Failing | undefined} failing @param {Consumer[]} consumers */
function troubles({ stats, nodes }, failing, consumers) {
  const [unserved, unprotected] = [unservedShards(nodes), unprotectedShards(nodes)];
  return [
    ...nodes.filter((node) => !isReady(node)).map(({ name, up, trouble }) => notice("bad",
      sentence(`node ${name} ${up ? "is not ready" : "does not answer"}: ${trouble}`))),
    unserved > 0 && notice("bad",
      `${counted(unserved, "shard is", "shards are")} unserved, and left out of these figures.`),
    unprotected > 0 && notice("caution", `${counted(unprotected, "shard is", "shards are")} ` +
      "unprotected, with no current second copy. It is not safe to stop a node."),
    differingSettings(nodes),
    stats.lag_seconds > LATE_SECONDS && notice("caution",
      `Polls are late: one has waited ${duration(stats.lag_seconds)} for its node.`),
    ...consumers.filter(isBehind).map(({ name, lag }) => notice("caution",
      `The consumer ${name} is behind, with ${counted(lag, "event")} unread.`)),
    ...consumers.filter(({ missed }) => missed > 0).map(({ name, missed }) => notice("caution",
      `The consumer ${name} missed ${counted(missed, "event")} before it acknowledged any.`)),
    failing && failing.count > 0 && notice("caution",
      `${failingCount(failing)}. `, link(route("failing"), "See which and why")),
  ];
}

/** @param {Sample} sample @param {Failing | undefined} failing */
function totals({ stats }, failing) {
  const { polls, not_modified } = stats;
  const uncounted = stats.nodes.some(({ overdue = 0 }) => overdue >= OVERDUE_COUNTED);
  return [
    card("Now", "half", facts("totals", [
      ["Feeds", stats.feeds],
      ["Failing", failing ? `${number(failing.count)}${failing.complete ? "" : "+"}` : "–"],
      ["Hosts", stats.hosts],
      ["Overdue", `${number(stats.overdue)}${uncounted ? "+" : ""}`],
      ["In flight", stats.in_flight],
    ])),
    card("Since each node started", "half", facts("totals", [
      ["Polls", polls],
      ["Answered 304", polls ? `${number((100 * not_modified) / polls)}%` : "–"],
      ["Entries", stats.entries],
      ["Errors", stats.errors],
    ])),
  ];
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
      ["Lag", ({ lag_seconds }) => lag_seconds !== undefined && duration(lag_seconds), "number"],
    ]),
    nodes.length === 1 && aside("A single node keeps no second copy of its shards."));
}

/** @param {Consumer[]} consumers */
function consumerTable(consumers) {
  return table(consumers, (consumer) => consumer.name, [
    ["Consumer", (consumer) => consumer.name, "long"],
    ["State", (consumer) => isBehind(consumer) ? badge("caution", "Behind")
      : consumer.lag > 0 ? badge("plain", "Has unread events") : badge("good", "Up to date")],
    ["Unread", (consumer) => consumer.lag],
    ["Oldest unread", (consumer) => when(consumer.oldest_unread_at)],
  ], "No consumer has read any events.");
}

/** @param {import("./types.js").Stats} stats */
function hostCards({ paused_hosts, busiest_hosts }) {
  return [
    card("Paused hosts", "half",
      table(paused_hosts, (row) => row.host, [
        ["Host", (row) => hostLink(row.host), "long"],
        ["Paused", (row) => lasting(row.paused_until)],
      ], "No host is paused."),
      paused_hosts.length >= 10 && aside("The list may be partial, as each node names ten. ",
        link(route("hosts", { show: "paused" }), "Search for the rest"))),
    card("Busiest hosts", "half",
      table(busiest_hosts, (row) => row.host, [
        ["Host", (row) => hostLink(row.host), "long"],
        ["Queued", (row) => row.queued],
        ["Requests", (row) => row.requests],
      ], "No host has requests waiting.")),
  ];
}

/**
 * @param {import("./cluster.js").Cluster} cluster @param {Watch<Failing>} failing
 * @returns {import("./parts.js").View}
 */
export function overview(cluster, failing) {
  /** @type {Watch<import("./types.js").Warned & {consumers: Consumer[]}>} */
  const consumers = new Watch((signal) => get("consumers", {}, signal), 4000, 2);

  function draw() {
    const sample = cluster.value;
    if (!sample) return [];
    return [
      html("div", "wide stack",
        ...troubles(sample, failing.value, consumers.value?.consumers ?? [])),
      ...totals(sample, failing.value),
      chart(sample, "polls", "Polls a second", number),
      chart(sample, "lag", "Lag", duration),
      chart(sample, "errors", "Errors a second", number),
      nodeCard(sample.nodes, cluster.failure !== undefined),
      card("Failing feeds", "half", ...answered(failing, (value) =>
        [...causeTable(value), aside(`Read at ${clock(failing.answeredAt)}.`)])),
      card("Consumers", "half", ...answered(consumers, (value) =>
        [...cautions(value.warnings), consumerTable(value.consumers)])),
      ...hostCards(sample.stats),
    ];
  }
  return { watches: [consumers, failing], draw };
}
