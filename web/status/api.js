// Asks the node that served the page, with the token that this tab holds.

/** @typedef {Record<string, string>} Query */

// Longer than a node waits for another to take over a shard.
const USUAL_TIMEOUT_MS = 45_000;

/** Its code is the API's, or `no_answer`. */
export class Failure extends Error {
  /** @param {string} code @param {string} message @param {string[]} candidates */
  constructor(code, message, candidates = []) {
    super(message);
    this.code = code;
    this.candidates = candidates;
  }
}

/** @param {unknown} error */
export function failureOf(error) {
  if (error instanceof Failure) return error;
  console.error(error);
  return new Failure("unreadable", "the page could not read the node's answer");
}

export const session = {
  /** @type {(reason: string) => void} */
  onRefused() {},
  token: () => sessionStorage.getItem("token"),
  /** @param {string} token */
  begin: (token) => sessionStorage.setItem("token", token),
  end: () => sessionStorage.removeItem("token"),
};

/** @param {string} token */
function refused(token, reason = "the node refused that token") {
  // A late answer about an earlier token says nothing of the present one.
  if (token === session.token()) session.onRefused(reason);
  return new Failure("unauthorized", reason);
}

/**
 * Throws Failure.
 * @param {string} method @param {string} path @param {Query} query Empty values are left out.
 * @param {AbortSignal} [signal] @returns {Promise<any>}
 */
export async function ask(method, path, query, signal, timeout = USUAL_TIMEOUT_MS) {
  const token = session.token() ?? "";
  // No token has other characters, and a header cannot carry them.
  if (!/^[ -~]+$/.test(token)) throw refused(token);
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== ""));
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, timeout);
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  let response, text;
  try {
    response = await fetch(`v1${path && "/"}${path}?${given}`, {
      method, cache: "no-store", signal: request.signal,
      headers: { Authorization: `Bearer ${token}` },
    });
    text = await response.text();
  } catch {
    throw new Failure("no_answer", request.signal.aborted
      ? `the node gave no answer in ${timeout / 1000} s` : "the node cannot be reached");
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
  if (response.status === 401) throw refused(token);
  if (response.status === 403 && path === "") {
    throw refused(token,
      "that token's scope does not allow this page, which needs read, app or admin");
  }
  if (response.ok) return JSON.parse(text);
  throw refusalIn(response.status, text);
}

/** @param {number} status @param {string} text */
function refusalIn(status, text) {
  try {
    const { code, message, candidates } = JSON.parse(text).error;
    return new Failure(code, message, candidates);
  } catch {
    return new Failure("no_answer", `a proxy answered HTTP ${status} in place of the node`);
  }
}

/**
 * @param {string} path @param {Query} query @param {AbortSignal} signal
 * @param {number} [timeout]
 */
export function get(path, query, signal, timeout) {
  return ask("GET", path, query, signal, timeout);
}
