// The node's time. The browser's clock may be wrong, so only its stopwatch is used.

/** @type {number | undefined} */
let offset;

/** Milliseconds since the page was loaded. */
export function elapsed() {
  return performance.now();
}

/**
 * An answer that has just come gives whole seconds, and was made at some moment since it was asked
 * for. The time is moved no further than that demands, so that it runs smoothly.
 * @param {string} at @param {number} askedAt As `elapsed` gave it.
 */
export function setTime(at, askedAt) {
  const [least, most] = [Date.parse(at) - elapsed(), Date.parse(at) + 1000 - askedAt];
  offset = offset === undefined || offset < least || offset > most + 1000
    ? least : Math.min(offset, most);
}

/** NaN until the node has said what time it is. */
export function now() {
  return (offset ?? NaN) + elapsed();
}

/** @param {string} time */
export function secondsSince(time) {
  return Math.trunc((now() - Date.parse(time)) / 1000);
}

/**
 * Whether something that the node said would last until then still does.
 * @param {?string} end
 */
export function lasts(end) {
  return end !== null && !(Date.parse(end) <= now());
}
