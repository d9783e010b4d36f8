// Samples the cluster's counters, whatever view is shown, and says whether they can be trusted.

import { identify } from "./access.js";
import { get } from "./api.js";
import { html } from "./dom.js";
import { badge, link } from "./parts.js";
import { Watch } from "./watch.js";
import { clock, counted, duration, sentence } from "./words.js";

/** @typedef {import("./types.js").NodeRow & Partial<import("./types.js").NodeStats>} Member */
/** @typedef {{at: number, polls: number, lag: number, errors: number}} Point */
/** @typedef {import("./types.js").Stats} Stats */
/** @typedef {{at: number, stats: Stats, nodes: Member[], points: Point[]}} Sample */
/** @typedef {Watch<Sample>} Cluster */

export const SHARDS = 256;
const REST_MS = 1500;
const TIMEOUT_MS = 8000; // a node waits 5 s for a peer, and then answers without it
const HISTORY_MS = 600_000;

/** @template R @param {R[]} rows @param {(row: R) => number} amount */
export function sum(rows, amount) {
  return rows.reduce((total, row) => total + amount(row), 0);
}

/**
 * Counters start again with their node, so each row is compared with its own earlier self.
 * @template R @param {R[]} earlier @param {R[]} later @param {(row: R) => string} keyOf
 * @param {(row: R) => number | undefined} counter
 */
export function growth(earlier, later, keyOf, counter) {
  return sum(later, (row) => {
    const twin = earlier.find((old) => keyOf(old) === keyOf(row));
    const [before, now] = [twin && counter(twin), counter(row)];
    return before === undefined || now === undefined ? 0 : Math.max(0, now - before);
  });
}

/** @param {Sample} earlier @param {Stats} stats @param {number} at */
function pointsUpTo(earlier, stats, at) {
  /** @param {"polls" | "errors"} counter */
  const rate = (counter) => (1000 / Math.max(1, at - earlier.at)) *
    growth(earlier.stats.nodes, stats.nodes, (node) => node.name, (node) => node[counter]);
  return [...earlier.points.filter((point) => at - point.at < HISTORY_MS),
    { at, polls: rate("polls"), lag: stats.lag_seconds, errors: rate("errors") }];
}

export function watchCluster() {
  /** @type {Cluster} */
  const cluster = new Watch(async (signal) => {
    /** @type {[Stats, {nodes: import("./types.js").NodeRow[]}, void]} */
    const [stats, { nodes }] = await Promise.all([
      get("stats", {}, signal, TIMEOUT_MS), get("nodes", {}, signal, TIMEOUT_MS),
      identify(signal, TIMEOUT_MS), // so that the first view is drawn with its actions
    ]);
    const at = Date.now();
    nodes.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    return {
      at,
      stats,
      nodes: nodes.map((node) => {
        const counters = stats.nodes.find(({ name }) => name === node.name);
        return { ...counters, ...node, trouble: node.trouble ?? counters?.trouble ?? null };
      }),
      points: cluster.value ? pointsUpTo(cluster.value, stats, at) : [],
    };
  }, REST_MS);
  return cluster;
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
  if (unprotected > 0) {
    return badge("caution", `${words}, ${counted(unprotected, "shard")} unprotected`);
  }
  return badge(ready < nodes.length ? "caution" : "good", words);
}

/** @param {Cluster} cluster */
export function dateline({ value, failure }) {
  if (!value) return "";
  const age = duration(Math.round((Date.now() - value.at) / 1000));
  return `As of ${clock(value.at)}${failure ? `, ${age} ago` : ""}`;
}

/** @param {string} address */
function isLoopback(address) {
  return /^(127\.|localhost\b|\[::1\])/.test(address);
}

/**
 * Another machine's loopback address would lead to the operator's own.
 * @param {Member} node
 */
function isOffered({ api }) {
  return api && api !== location.host && (!isLoopback(api) || isLoopback(location.host));
}

/**
 * What to say while the node that serves the page does not answer.
 * @param {Cluster} cluster
 */
export function staleWarning({ value, failure }) {
  if (!failure) return undefined;
  const others = (value?.nodes ?? []).filter(isOffered)
    .sort((a, b) => Number(b.up) - Number(a.up))
    .map(({ name, api, up }) => html("li", { "data-key": name },
      link(`http://${api}/${location.hash}`, `Open node ${name}`),
      ` at ${api}`, !up && ", which did not answer either"));
  return html("div", "notice bad",
    html("strong", "", sentence(failure.message)),
    value && ` The cluster's figures are stale: they are from ${clock(value.at)}.`,
    " The page keeps trying.",
    others.length > 0 && " Any other node can answer, and will ask for the token again.",
    others.length > 0 && html("ul", "", ...others));
}
