// The actors of all nodes, by kind.

import { get } from "./api.js";
import { growth, sum } from "./cluster.js";
import { answered, card, cautions, table } from "./parts.js";
import { Watch } from "./watch.js";

/** @typedef {import("./types.js").ActorKind} ActorKind */
/** @typedef {import("./types.js").Warned & {at: number, actors: ActorKind[]}} Reading */

/** @param {Reading} now @param {Reading | undefined} earlier */
function actorTable(now, earlier) {
  const kinds = [...new Set(now.actors.map((row) => row.kind))]
    .map((kind) => now.actors.filter((row) => row.kind === kind));
  /** @param {ActorKind[]} rows @param {(row: ActorKind) => number} counter */
  const rate = (rows, counter) => earlier && (1000 / Math.max(1, now.at - earlier.at)) *
    growth(earlier.actors, rows, ({ node, kind }) => `${node} ${kind}`, counter);
  return table(kinds, ([{ kind }]) => kind, [
    ["Kind", ([{ kind }]) => kind],
    ["Count", (rows) => sum(rows, (row) => row.count)],
    ["Messages a second", (rows) => rate(rows, (row) => row.messages)],
    ["Busy, %", (rows) => rate(rows, (row) => 100 * row.handling_seconds)],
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
    const now = { ...(await get("actors", {}, signal)), at: Date.now() };
    return { now, earlier: watch.value?.now };
  }, 1500);
  const draw = () => [card("Actors", "wide", ...answered(watch, ({ now, earlier }) =>
    [...cautions(now.warnings), actorTable(now, earlier)]))];
  return { watches: [watch], draw };
}
