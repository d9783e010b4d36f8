// The overview's pictures: a series over time, and who owns the shards.

import { SHARDS, unservedShards } from "./cluster.js";
import { html, svg } from "./dom.js";
import { clock, duration } from "./words.js";

/** @typedef {import("./cluster.js").Point} Point */

const SHORTEST_SPAN_MS = 60_000;
const NARROWEST_LABELLED_SHARE = 40;

/**
 * @param {import("./cluster.js").Sample} sample @param {"polls" | "lag" | "errors"} series
 * @param {string} title @param {(value: number) => string} format
 */
export function chart({ at, points }, series, title, format) {
  const [left, right, top, bottom] = [48, 356, 8, 92];
  const span = Math.max(SHORTEST_SPAN_MS, at - (points[0]?.at ?? at));
  const highest = Math.max(1, ...points.map((point) => point[series]));
  const step = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  const ceiling = Math.ceil(highest / step) * step;
  /** @param {Point} point */
  const x = (point) => right - ((at - point.at) / span) * (right - left);
  /** @param {number} value */
  const y = (value) => bottom - (value / ceiling) * (bottom - top);
  const line = points.map((point) => `${x(point)},${y(point[series])}`).join(" ");
  const grid = [0, ceiling / 2, ceiling].flatMap((value) => [
    svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 6, y: y(value) + 3, "text-anchor": "end" }, format(value)),
  ]);
  const last = points.at(-1);
  return html("section", { class: `card chart ${series}`, "data-key": series },
    html("h2", "", title, html("span", "", last ? format(last[series]) : "–")),
    svg("svg", { viewBox: "0 0 360 108", role: "img", "aria-label": title },
      ...grid,
      last && svg("polygon", { points: `${x(points[0])},${bottom} ${line} ${right},${bottom}` }),
      svg("polyline", { points: line }),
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
