// Reads lists that may be millions long, a bounded part at a time.

import { readable } from "./addresses.js";
import { get } from "./api.js";
import { html } from "./dom.js";
import { answered, button, cautions, form, readWhen } from "./parts.js";
import { Watch } from "./watch.js";
import { counted } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */
/**
 * The cursor is null at the end of the list.
 * @template R @typedef {{rows: R[], read: number, cursor: ?string, warnings: string[]}} Part
 */

const PAGE_ROWS = 50;
const SEARCH_ROWS = 500;
const MOST_REQUESTS = 10;
export const LIST_REST_MS = 10_000;
export const LIST_THRIFT = 10;

/**
 * Follows the cursor, past empty pages too, until it has enough rows or has asked too often.
 * @template R
 * @param {string} list @param {import("./api.js").Query} query @param {number} enough
 * @param {AbortSignal} signal @param {(row: R) => boolean} [matches]
 * @returns {Promise<Part<R>>}
 */
export async function readPart(list, query, enough, signal, matches) {
  /** @type {Part<R>} */
  const part = { rows: [], read: 0, cursor: query.after ?? "", warnings: [] };
  for (let asked = 0; asked < MOST_REQUESTS; ++asked) {
    if (part.cursor === null || part.rows.length >= enough) break;
    const limit = String(matches ? SEARCH_ROWS : enough - part.rows.length);
    const page = await get(list, { ...query, limit, after: part.cursor }, signal);
    part.rows.push(...(matches ? page[list].filter(matches) : page[list]));
    part.read += page[list].length;
    part.cursor = page.cursor;
    part.warnings = [...new Set([...part.warnings, ...(page.warnings ?? [])])];
  }
  return part;
}

/**
 * The API cannot search, so the page does. Undefined if nothing is sought.
 * @template R @param {string} sought @param {(row: R) => (?string)[]} textsOf
 */
export function containing(sought, textsOf) {
  if (!sought) return undefined;
  /** @param {string} text */
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const wanted = folded(sought);
  return (/** @type {R} */ row) => textsOf(row).some((text) =>
    text && [text, readable(text)].some((each) => folded(each).includes(wanted)));
}

/** @param {string} label @param {string} sought @param {(sought: string) => string} routeFor */
export function searchForm(label, sought, routeFor) {
  return form("search", (text) => { location.hash = routeFor(text); },
    html("input", { id: "search", type: "search", value: sought, placeholder: label,
      "aria-label": label, spellcheck: "false" }),
    html("button", "plain", "Search"));
}

/**
 * One page of a list, with buttons to the next and the previous.
 * @template R
 * @param {"feeds" | "hosts" | "entries"} list @param {string} one The name of one row.
 * @param {import("./api.js").Query} query @param {(rows: R[]) => Child} drawRows
 * @param {(row: R) => boolean} [matches]
 */
export function pagedList(list, one, query, drawRows, matches) {
  /**
   * The cursors that led to this page. The browser's history keeps them, for Back.
   * @type {string[]}
   */
  const trail = [...(history.state?.[list] ?? [])];
  const watch = new Watch(
    (signal) => readPart(list, { ...query, after: trail.at(-1) ?? "" }, PAGE_ROWS, signal, matches),
    LIST_REST_MS, LIST_THRIFT);
  /** @param {string} words @param {() => unknown} move */
  const turn = (words, move) => button(words, () => {
    move();
    history.replaceState({ ...history.state, [list]: trail }, "");
    watch.restart();
  });

  /** @param {Part<R>} part */
  function extent({ rows, read, cursor, warnings }) {
    if (read === 0 && warnings[0]) return `The ${list} could not be read in full.`;
    const found = matches
      ? `${counted(rows.length, "match", "matches")} among ${counted(read, one, list)}`
      : counted(rows.length, one, list);
    const page = cursor || trail.length > 0 ? `Page ${trail.length + 1}: ` : "";
    const partial = matches ? "The search is partial" : "The list is partial";
    const rest = cursor ? `${partial}: more may follow. ` : warnings[0] ? `${partial}. ` : "";
    return `${page}${found}. ${rest}${readWhen(watch)}`;
  }

  function draw() {
    const cursor = watch.value?.cursor;
    return [
      ...answered(watch, (part) =>
        [...cautions(part.warnings), part.rows.length > 0 && drawRows(part.rows)]),
      html("div", { class: "row pager", "data-key": "pager" },
        html("span", "faint", watch.value && extent(watch.value)),
        trail.length > 0 && turn("Previous", () => trail.pop()),
        cursor && turn(matches ? "Search further" : "Next", () => trail.push(cursor))),
    ];
  }
  return { watch, draw };
}
