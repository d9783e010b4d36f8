// What a host has been sent, day by day.

import { sum } from "./cluster.js";
import { grouped, table } from "./parts.js";
import { number, size, today } from "./words.js";

/** @typedef {import("./types.js").DayCount} DayCount */

/** @param {DayCount} count */
function outcome({ requests, status }) {
  return `${number(requests)} ${status === null ? "got no answer" : `answered ${status}`}`;
}

/**
 * The most frequent come first.
 * @param {DayCount[]} counts
 */
function inWords(counts) {
  const sorted = [...counts].sort((a, b) => b.requests - a.requests);
  return grouped(sorted, (count) => count.purpose).map(([purpose, alike]) => {
    const name = purpose === "robots" ? "robots.txt" : purpose.replaceAll("_", " ");
    return `${name}: ${alike.map(outcome).join(", ")}`;
  }).join("; ");
}

/** @param {DayCount[]} days Oldest first. */
export function dayTable(days) {
  return table(grouped(days, (count) => count.day).reverse(), ([day]) => day, [
    ["Day (UTC)", ([day]) => day === today() ? `${day}, so far` : day],
    ["Requests", ([, counts]) => sum(counts, (count) => count.requests)],
    ["Bytes", ([, counts]) => size(sum(counts, (count) => count.bytes)), "number"],
    ["Purposes and statuses", ([, counts]) => inWords(counts), "prose"],
  ], "None in the last 30 days.");
}
