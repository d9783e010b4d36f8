// When in the week a feed is expected to post, as a grid and in words.

import { sum } from "./cluster.js";
import { html, svg } from "./dom.js";
import { aside, grouped } from "./parts.js";
import { counted, listed } from "./words.js";

/** @typedef {import("./types.js").ForecastDay} ForecastDay */

const LIKELY_SHARE = 0.8; // of the likeliest hour's entries
const MOST_SPANS_NAMED = 3;
const [LEFT, TOP, CELL] = [28, 14, 13];

/** @param {number} hour */
function time(hour) {
  return `${String(hour).padStart(2, "0")}:00`;
}

/** @param {number} entries */
function expected(entries) {
  const figure = entries.toLocaleString("en", { maximumSignificantDigits: 2 });
  return `${figure} ${figure === "1" ? "entry" : "entries"}`;
}

/**
 * The day's runs of hours that expect at least so many entries.
 * @param {ForecastDay} forecast @param {number} least
 */
function likelySpans({ day, hours }, least) {
  return hours.flatMap((entries, from) => {
    if (entries < least || (from > 0 && hours[from - 1] >= least)) return [];
    let to = from;
    while (to < hours.length && hours[to] >= least) ++to;
    return [{ day, span: `${time(from)}–${time(to)}`, peak: Math.max(...hours.slice(from, to)) }];
  });
}

/** @param {ForecastDay[]} week @param {number} peak */
function likeliest(week, peak) {
  const least = LIKELY_SHARE * peak;
  if (week.every(({ hours }) => Math.min(...hours) >= least)) {
    return "No hour is much likelier than another.";
  }
  /** @param {{peak: number}[]} alike */
  const highest = (alike) => Math.max(...alike.map((each) => each.peak));
  const spans = grouped(week.flatMap((day) => likelySpans(day, least)), (each) => each.span)
    .sort(([, a], [, b]) => highest(b) - highest(a));
  const named = spans.slice(0, MOST_SPANS_NAMED).map(([span, alike]) =>
    `${span} ${alike.length === 7 ? "every day" : `on ${listed(alike.map(({ day }) => day))}`}`);
  const others = sum(spans.slice(MOST_SPANS_NAMED), ([, alike]) => alike.length);
  return `The likeliest hours, in UTC, are ${named.join("; ")}.` +
    (others > 0 ? ` ${counted(others, "other time is", "other times are")} about as likely.` : "");
}

/**
 * A square's area stands for its hour's entries.
 * @param {ForecastDay[]} week @param {number} peak
 */
function grid(week, peak) {
  /** @param {string} day @param {number} row @param {number} hour @param {number} entries */
  function cell(day, row, hour, entries) {
    const [x, y, full] = [LEFT + hour * CELL, TOP + row * CELL, CELL - 1];
    const side = full * Math.sqrt(Math.max(0, entries) / peak);
    const inset = (full - side) / 2;
    return svg("g", {},
      svg("title", {}, `${day} ${time(hour)} UTC: ${expected(entries)}`),
      svg("rect", { class: "hour", x, y, width: full, height: full }),
      svg("rect", { x: x + inset, y: y + inset, width: side, height: side }));
  }
  const viewBox = `0 0 ${LEFT + 24 * CELL} ${TOP + 7 * CELL}`;
  return svg("svg",
    { class: "week", viewBox, role: "img", "aria-label": "Entries expected in each hour" },
    ...[0, 6, 12, 18].map((hour) => svg("text", { x: LEFT + hour * CELL, y: 10 }, time(hour))),
    ...week.flatMap(({ day, hours }, row) => [
      svg("text", { x: 0, y: TOP + row * CELL + 10 }, day.slice(0, 3)),
      ...hours.map((entries, hour) => cell(day, row, hour, entries)),
    ]));
}

/** @param {ForecastDay[]} week */
export function weekForecast(week) {
  if (week.length === 0) return [aside("No entry has shown when it posts yet.")];
  const hours = week.flatMap((day) => day.hours);
  const peak = Math.max(...hours);
  if (peak <= 0) return [aside("It posts too seldom for any hour to be likely.")];
  return [
    html("p", "", likeliest(week, peak)),
    grid(week, peak),
    aside("A larger square means more entries in that hour, in UTC. It is expected to post " +
      `about ${expected(sum(hours, (entries) => entries))} a week.`),
  ];
}
