// The overview's pictures: a series over time, and who owns the shards.

import { SHARDS, unservedShards } from "./cluster.js";
import { html, svg } from "./dom.js";
import { stretches } from "./history.js";
import { clock, duration } from "./words.js";

const SHORTEST_SPAN_MS = 60_000;
const NARROWEST_LABELLED_SHARE = 40;

/**
 * @param {import("./cluster.js").Sample} sample @param {"polls" | "lag" | "errors"} series
 * @param {string} title @param {(value: number) => string} format @param {boolean} stale
 */
export function chart({ at, points }, series, title, format, stale) {
  const [left, right, top, bottom] = [48, 356, 8, 92];
  const span = Math.max(SHORTEST_SPAN_MS, at - (points[0]?.at ?? at));
  const runs = stretches(points, series);
  const highest = Math.max(1, ...runs.flat().map((point) => point.value));
  const step = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  const ceiling = Math.ceil(highest / step) * step;
  /** @param {{at: number}} point */
  const x = (point) => right - ((at - point.at) / span) * (right - left);
  /** @param {number} value */
  const y = (value) => bottom - (value / ceiling) * (bottom - top);
  const lines = runs.flatMap((run) => {
    const line = run.map((point) => `${x(point)},${y(point.value)}`).join(" ");
    const [from, to] = [x(run[0]), x(run[run.length - 1])];
    return [svg("polygon", { points: `${from},${bottom} ${line} ${to},${bottom}` }),
      svg("polyline", { points: line })];
  });
  const grid = [0, ceiling / 2, ceiling].flatMap((value) => [
    svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 6, y: y(value) + 3, "text-anchor": "end" }, format(value)),
  ]);
  const last = stale ? undefined : points.at(-1)?.figures;
  return html("section", { class: `card chart ${series}`, "data-key": series },
    html("h2", "", title, html("span", "", last ? format(last[series]) : "–")),
    svg("svg", { viewBox: "0 0 360 108", role: "img", "aria-label": title },
      ...grid, ...lines,
      svg("text", { x: left, y: 106 }, `${duration(Math.round(span / 1000))} earlier`),
      svg("text", { x: right, y: 106, "text-anchor": "end" }, clock(at))));
}

/** @param {import("./cluster.js").Member[]} nodes */
export function shardBar(nodes) {
  const shares = [
    ...nodes.map(({ name, shards }, index) => ({ name, shards, className: `owner${index % 3}` })),
    { name: "unserved", shards: unservedShards(nodes), className: "unserved" },
  ].filter(({ shards }) => shards > 0);
  /** @param {number} shards */
  const percent = (shards) => `${(100 * shards) / SHARDS}%`;
  let start = 0;
  return svg("svg", { class: "shards", "aria-hidden": "true" },
    ...shares.flatMap(({ name, shards, className }) => {
      const from = start;
      start += shards;
      return [
        svg("rect", { class: className, x: percent(from), width: percent(shards), height: "100%" }),
        shards >= NARROWEST_LABELLED_SHARE &&
          svg("text", { x: percent(from + shards / 2), y: 16 }, `${name} · ${shards}`),
      ];
    }));
}
