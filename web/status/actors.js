// The actors of all nodes, by kind.

import { get } from "./api.js";
import { sum } from "./cluster.js";
import { answered, card, cautions, table } from "./parts.js";
import { elapsed } from "./time.js";
import { Watch } from "./watch.js";

/** @typedef {import("./types.js").ActorKind} ActorKind */
/** @typedef {import("./types.js").Warned & {at: number, actors: ActorKind[]}} Reading */

/**
 * Counters start again with their node, so each row is compared with its own earlier self. NaN if
 * a node has restarted or come back.
 * @param {ActorKind[]} earlier @param {ActorKind[]} later
 * @param {(row: ActorKind) => number} counter
 */
function growth(earlier, later, counter) {
  return sum(later, (row) => {
    const twin = earlier.find(({ node, kind }) => node === row.node && kind === row.kind);
    return twin && counter(row) >= counter(twin) ? counter(row) - counter(twin) : NaN;
  });
}

/** @param {Reading} now @param {Reading | undefined} earlier */
function actorTable(now, earlier) {
  const kinds = [...new Set(now.actors.map((row) => row.kind))]
    .map((kind) => now.actors.filter((row) => row.kind === kind));
  /** @param {ActorKind[]} rows @param {(row: ActorKind) => number} counter */
  function rate(rows, counter) {
    const grown = earlier ? growth(earlier.actors, rows, counter) : NaN;
    return earlier && grown >= 0 ? (1000 * grown) / Math.max(1, now.at - earlier.at) : "–";
  }
  return table(kinds, ([{ kind }]) => kind, [
    ["Kind", ([{ kind }]) => kind],
    ["Count", (rows) => sum(rows, (row) => row.count)],
    ["Messages a second", (rows) => rate(rows, (row) => row.messages), "number"],
    ["Busy, %", (rows) => rate(rows, (row) => 100 * row.handling_seconds), "number"],
    ["Mailbox", (rows) => sum(rows, (row) => row.mailbox)],
    ["Restarts", (rows) => sum(rows, (row) => row.restarts)],
    ["Deepest mailbox", (rows) => {
      const [deepest] = rows.flatMap((row) => row.deepest).sort((a, b) => b.mailbox - a.mailbox);
      return deepest && `${deepest.name} (${deepest.mailbox})`;
    }, "prose"],
  ]);
}

/** @returns {import("./parts.js").View} */
export function actorsView() {
  /** @type {Watch<{now: Reading, earlier: Reading | undefined}>} */
  const watch = new Watch(async (signal) => {
    /** @type {Reading} */
    const now = { ...(await get("actors", {}, signal)), at: elapsed() };
    return { now, earlier: watch.value?.now };
  }, 1500);
  const draw = () => [card("Actors", "wide", ...answered(watch, ({ now, earlier }) =>
    [...cautions(now.warnings), actorTable(now, earlier)]))];
  return { watches: [watch], draw };
}
