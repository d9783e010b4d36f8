// Which other nodes to offer when the one that serves the page does not answer.

import { html } from "./dom.js";
import { link } from "./parts.js";

/** @typedef {{name: string, api: string}} Way */

const KEY = "other nodes";

/**
 * The name of the page's node: null until that is asked, and empty if a proxy keeps it back.
 * @type {?string}
 */
let ownName = null;

/**
 * The page's address need not be the node's `api`, and only the metrics say whose they are.
 * @param {number} timeout
 */
export async function learnOwnName(timeout) {
  if (ownName !== null) return;
  const request = new AbortController();
  setTimeout(() => request.abort(), timeout);
  try {
    const response = await fetch("metrics", { signal: request.signal });
    const name = /^serenebot_ready\{node="([^"]*)"/m.exec(await response.text())?.[1];
    if (response.status < 500) ownName = name ?? "";
  } catch {
    // It is asked again with the next sample.
  }
}

/** @param {string} address */
function isLoopback(address) {
  return /^(127\.|localhost\b|\[::1\])/.test(address);
}

/**
 * Another machine's loopback address would lead to the operator's own.
 * @param {import("./types.js").NodeRow} node
 */
function isOffered({ name, api, up }) {
  return up && api && name !== ownName && api !== location.host &&
    (!isLoopback(api) || isLoopback(location.host));
}

/**
 * They outlive the session, as the node may die before the next sign-in.
 * @param {import("./types.js").NodeRow[]} nodes
 */
export function rememberWaysOut(nodes) {
  const ways = JSON.stringify(nodes.filter(isOffered).map(({ name, api }) => ({ name, api })));
  if (localStorage.getItem(KEY) !== ways) localStorage.setItem(KEY, ways);
}

export function waysOut() {
  /** @type {Way[]} */
  const ways = JSON.parse(localStorage.getItem(KEY) ?? "[]");
  return ways.length === 0 ? [] : [
    " These nodes were up when it last answered, and will ask for the token again.",
    html("ul", "", ...ways.map(({ name, api }) => html("li", { "data-key": name },
      link(`http://${api}/${location.hash}`, `Open node ${name}`), ` at ${api}`))),
  ];
}
