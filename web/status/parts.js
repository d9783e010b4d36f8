// The pieces from which every view is made.

import { readable } from "./addresses.js";
import { html } from "./dom.js";
import { changed } from "./watch.js";
import { ago, clock, number, relative, sentence, shortened } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "caution" | "bad" | "plain"} Tone */
/**
 * What is below the navigation. Its watches are kept fresh while it is shown.
 * @typedef {{watches: {tick(): void, stop(): void}[], draw(): Child[]}} View
 */
/**
 * A title, what a row shows under it, and a class. Only `long` and `prose` cells wrap.
 * @template R
 * @typedef {[string, (row: R) => Child | number, ("long" | "prose" | "number")?]} Column
 */

const LONGEST_TITLE = 100;

/** Said in place of "none" when a part of the cluster gave no answer. */
export const UNREAD = "Unknown: this could not be read in full.";

/** @param {string} view @param {Record<string, string>} query */
export function route(view, query = {}) {
  const given = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${view}${given && "?"}${given}`;
}

/** @param {string} href @param {Child[]} children */
export function link(href, ...children) {
  return html("a", { href }, ...children);
}

/** @param {string} url */
export function feedLink(url) {
  return link(route("feed", { url }), readable(url));
}

/** @param {string} host */
export function hostLink(host) {
  return link(route("host", { host }), readable(host));
}

/** @param {?string} time */
export function when(time) {
  return time && html("time", { datetime: time, title: time }, relative(time));
}

/**
 * For what is compared with a publisher's log.
 * @param {string} time
 */
export function exactly(time) {
  return html("time", { datetime: time }, clock(Date.parse(time)), " ",
    html("span", "faint", relative(time)));
}

/** @param {string} title A publisher's, which may be a whole article. */
export function brief(title) {
  const short = shortened(title, LONGEST_TITLE);
  return short === title ? title : html("span", { title }, short);
}

/** @param {Tone} tone @param {string} words */
export function badge(tone, words) {
  return html("span", `badge ${tone}`, words);
}

/** @param {Tone} tone @param {Child[]} children */
export function notice(tone, ...children) {
  return html("div", { class: `notice ${tone}`, "data-key": tone }, ...children);
}

/** @param {Child[]} children */
export function aside(...children) {
  return html("p", "faint", ...children);
}

/** @param {string[] | undefined} warnings */
export function cautions(warnings = []) {
  return warnings.map((text) => notice("caution", sentence(text)));
}

/** @param {string} words @param {() => void} act */
export function button(words, act, className = "plain") {
  const onclick = () => {
    act();
    changed();
  };
  return html("button", { type: "button", class: className, "data-key": words, onclick }, words);
}

/**
 * @param {string} key Of what it is about, so that what was typed does not outlive that.
 * @param {(text: string) => void} submit Takes the content of its one field.
 * @param {Child[]} children
 */
export function form(key, submit, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit(/** @type {Element} */ (event.target).querySelector("input")?.value.trim() ?? "");
  };
  return html("form", { class: "row", "data-key": key, onsubmit }, ...children);
}

/**
 * @param {string} id @param {string} label @param {string} placeholder
 * @param {import("./dom.js").Attributes} more
 */
export function durationField(id, label, placeholder, more = {}) {
  return html("label", "field", label,
    html("input", { id, placeholder, autocomplete: "off", autocapitalize: "none", ...more }));
}

/** @param {string} title @param {"wide" | "half"} width @param {Child[]} children */
export function card(title, width, ...children) {
  return html("section", { class: `card ${width}`, "data-key": title },
    html("h2", "", title), ...children);
}

/** @param {Child | number} value */
function shown(value) {
  return typeof value === "number" ? number(value) : value;
}

/**
 * Those without a value are left out.
 * @param {string} className @param {[string, Child | number][]} members
 */
export function facts(className, members) {
  return html("dl", className, ...members.map(([name, value]) => shown(value) &&
    html("div", { "data-key": name }, html("dt", "", name), html("dd", "", shown(value)))));
}

/**
 * The rows of each key, in the order in which the keys first appear.
 * @template R @param {R[]} rows @param {(row: R) => string} keyOf
 */
export function grouped(rows, keyOf) {
  /** @type {Map<string, R[]>} */
  const groups = new Map();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return [...groups];
}

/**
 * @template R
 * @param {R[]} rows @param {(row: R) => string} keyOf @param {Column<R>[]} columns
 * @param {string} empty What to say if there are no rows.
 */
export function table(rows, keyOf, columns, empty = "None.") {
  if (rows.length === 0) return empty && aside(empty);
  const values = rows.map((row) => columns.map(([, value]) => value(row)));
  const classes = columns.map(([, , className], column) =>
    className ?? (values.some((row) => typeof row[column] === "number") ? "number" : ""));
  /** @param {Child | number} value @param {number} column */
  const cell = (value, column) =>
    html("td", { class: classes[column], "data-label": columns[column][0] }, shown(value));
  return html("div", { class: "scroll", "data-key": "table" }, html("table", "",
    html("thead", "", html("tr", "",
      ...columns.map(([title], column) => html("th", classes[column], title)))),
    html("tbody", "", ...rows.map((row, index) =>
      html("tr", { "data-key": keyOf(row) }, ...values[index].map(cell))))));
}

/**
 * Draws an answer, or says that it is awaited, stale or refused.
 * @template T @param {import("./watch.js").Watch<T>} watch @param {(value: T) => Child[]} draw
 * @returns {Child[]}
 */
export function answered(watch, draw) {
  const { value, failure } = watch;
  if (value === undefined) {
    if (failure) return [notice("bad", sentence(`this could not be read: ${failure.message}`))];
    return [html("p", "loading", "Loading…",
      watch.isSlow() && " A node may be slow or out of reach.")];
  }
  const why = failure ? sentence(failure.message) : "A newer answer is awaited.";
  const dated = `Stale: this is from ${ago(watch.secondsOld())}.`;
  return [watch.isStale() && notice(failure ? "bad" : "caution", `${dated} ${why}`),
    ...draw(value)];
}

/** @param {{secondsOld(): number}} watch */
export function readWhen(watch) {
  return `Read ${ago(watch.secondsOld())}.`;
}

/**
 * The subscribed feeds that nearly match one that is not.
 * @param {string[]} urls
 */
export function nearMatches(urls) {
  return urls.length > 0 && html("div", "", "Did you mean one of these?",
    html("ul", "matches", ...urls.map((url) => html("li", { "data-key": url }, feedLink(url)))));
}
