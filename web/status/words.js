// Numbers and times, as people say them.

import { now, secondsSince } from "./time.js";

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en", { maximumFractionDigits: 1 });
}

/** @param {number} count @param {string} one @param {string} many */
export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** @param {string[]} names */
export function listed(names) {
  return new Intl.ListFormat("en-GB").format(names);
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${number(bytes / 1024 ** power)} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${number(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${number(seconds / 3600)} h` : `${number(seconds / 86_400)} days`;
}

/** @param {number} seconds */
export function ago(seconds) {
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(Math.abs(seconds))} ago`;
}

/** @param {string} time */
export function relative(time) {
  return Number.isNaN(now()) ? `at ${clock(Date.parse(time))}` : ago(secondsSince(time));
}

/**
 * How long a pause lasts.
 * @param {string} end
 */
export function lasting(end) {
  if (end.startsWith("9999")) return "until further notice";
  if (Number.isNaN(now())) return `until ${clock(Date.parse(end))}`;
  return `for ${duration(Math.max(1, -secondsSince(end)))} more`;
}

/** @param {number} milliseconds */
function dayOf(milliseconds) {
  return new Date(milliseconds).toISOString().slice(0, 10);
}

/** The node's date, in UTC. */
export function today() {
  return Number.isNaN(now()) ? undefined : dayOf(now());
}

/**
 * In UTC like the logs, and with the date unless that is today's.
 * @param {number} milliseconds
 */
export function clock(milliseconds) {
  const [day, time] = [dayOf(milliseconds), new Date(milliseconds).toISOString().slice(11, 19)];
  return `${day === today() ? "" : `${day} `}${time} UTC`;
}

/** @param {string} text @param {number} most */
export function shortened(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("").trimEnd()}…` : text;
}

/**
 * The API's messages are phrases.
 * @param {string} phrase
 */
export function sentence(phrase) {
  return phrase.charAt(0).toUpperCase() + phrase.slice(1) + (phrase.endsWith(".") ? "" : ".");
}
