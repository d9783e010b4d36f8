// Samples the cluster's counters, whatever view is shown, and says whether they can be trusted.

import { identify } from "./access.js";
import { get } from "./api.js";
import { html } from "./dom.js";
import { keptTime, pointsUpTo } from "./history.js";
import { badge } from "./parts.js";
import { elapsed, lasts, now, setTime } from "./time.js";
import { outdateAnswers, Watch } from "./watch.js";
import { learnOwnName, rememberWaysOut, waysOut } from "./ways_out.js";
import { ago, clock, counted, sentence } from "./words.js";

/** @typedef {import("./types.js").NodeRow & Partial<import("./types.js").NodeStats>} Member */
/** @typedef {import("./types.js").Stats} Stats */
/**
 * `at` is the node's time, and `takenAt` the stopwatch's. It is `whole` if the counters cover each
 * shard once.
 * @typedef {{at: number, takenAt: number, stats: Stats, nodes: Member[], whole: boolean}} Reading
 */
/** @typedef {Reading & {points: import("./history.js").Point[]}} Sample */
/** @typedef {Watch<Sample>} Cluster */

export const SHARDS = 256;
const REST_MS = 1500;
const TIMEOUT_MS = 8000; // a node waits 5 s for a peer, and then answers without it

/** @template R @param {R[]} rows @param {(row: R) => number} amount */
export function sum(rows, amount) {
  return rows.reduce((total, row) => total + amount(row), 0);
}

/** @param {AbortSignal} signal */
async function readStats(signal) {
  const askedAt = elapsed();
  /** @type {Stats} */
  const stats = await get("stats", {}, signal, TIMEOUT_MS);
  setTime(stats.at, askedAt);
  return { stats, at: now(), takenAt: elapsed() };
}

/** @param {AbortSignal} signal @returns {Promise<Reading>} */
async function read(signal) {
  await identify(signal, TIMEOUT_MS); // so that the first view is drawn with its actions
  /** @type {Promise<{nodes: import("./types.js").NodeRow[]}>} */
  const listing = get("nodes", {}, signal, TIMEOUT_MS);
  const [{ stats, at, takenAt }, { nodes: rows }] =
    await Promise.all([readStats(signal), listing, learnOwnName(TIMEOUT_MS)]);
  rows.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  rememberWaysOut(rows);
  const nodes = rows.map((node) => {
    const counters = stats.nodes.find(({ name }) => name === node.name);
    return { ...counters, ...node, trouble: node.trouble ?? counters?.trouble ?? null };
  });
  /** @param {{shards: number}} node */
  const shards = (node) => node.shards;
  const whole = sum(rows, shards) === SHARDS && sum(stats.nodes, shards) === SHARDS;
  return { at, takenAt, stats, nodes, whole };
}

/**
 * What the other answers depend on.
 * @param {Reading} reading
 */
function condition({ whole, nodes, stats }) {
  return String([whole, stats.all_paused_until, nodes.map((node) => [node.up, isReady(node)])]);
}

export function watchCluster() {
  /** @type {Cluster} */
  const cluster = new Watch(async (signal) => {
    const reading = await read(signal);
    const { value: earlier, failure } = cluster;
    const isAsBefore = !earlier ||
      (keptTime(earlier, reading) && condition(earlier) === condition(reading));
    if (failure || !isAsBefore) outdateAnswers();
    return { ...reading, points: earlier ? pointsUpTo(earlier, reading, Boolean(failure)) : [] };
  }, REST_MS);
  return cluster;
}

/** @param {Reading | undefined} reading */
export function isAllPaused(reading) {
  return lasts(reading?.stats.all_paused_until ?? null);
}

/** @param {Member} node */
export function hasFullLog({ event_log_bytes = 0, event_log_budget_bytes = Infinity }) {
  return event_log_bytes >= event_log_budget_bytes;
}

/** @param {Member} node */
export function isReady(node) {
  return node.up && !node.trouble;
}

/** @param {Member[]} nodes */
export function unservedShards(nodes) {
  return Math.max(0, SHARDS - sum(nodes, (node) => node.shards));
}

/**
 * A single node is not expected to have copies.
 * @param {Member[]} nodes
 */
export function unprotectedShards(nodes) {
  return nodes.length > 1 ? sum(nodes, (node) => node.unprotected_shards) : 0;
}

/** @param {Cluster} cluster */
export function health({ value, failure }) {
  if (failure) return badge("bad", value ? "Stale: no news of the cluster" : "No answer");
  if (!value) return badge("plain", "Connecting…");
  const { nodes } = value;
  const ready = nodes.filter(isReady).length;
  const words = `${ready} of ${counted(nodes.length, "node")} ready`;
  const [unserved, unprotected] = [unservedShards(nodes), unprotectedShards(nodes)];
  if (unserved > 0) return badge("bad", `${words}, ${counted(unserved, "shard")} unserved`);
  if (nodes.some(hasFullLog)) return badge("bad", `${words}, event log full`);
  if (ready === 0) return badge("bad", words);
  if (unprotected > 0) {
    return badge("caution", `${words}, ${counted(unprotected, "shard")} unprotected`);
  }
  return badge(ready < nodes.length ? "caution" : "good", words);
}

/** @param {Cluster} cluster */
export function dateline(cluster) {
  if (!cluster.value) return "";
  return `As of ${clock(cluster.value.at)}` +
    (cluster.isStale() ? `, ${ago(cluster.secondsOld())}` : "");
}

/**
 * What to say while the node that serves the page does not answer.
 * @param {Cluster} cluster
 */
export function staleWarning({ value, failure }) {
  if (!failure) return undefined;
  return html("div", "notice bad",
    html("strong", "", sentence(failure.message)),
    value && ` The cluster's figures are stale: they are from ${clock(value.at)}.`,
    " The page keeps trying.", ...waysOut());
}
