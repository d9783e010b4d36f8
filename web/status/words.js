// Numbers and times, as people say them.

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

/** @param {string} time */
export function secondsSince(time) {
  return Math.round((Date.now() - Date.parse(time)) / 1000);
}

/** @param {string} time */
export function relative(time) {
  const seconds = secondsSince(time);
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
}

/**
 * How long a pause lasts.
 * @param {string} end
 */
export function lasting(end) {
  if (end.startsWith("9999")) return "until further notice";
  return `for ${duration(Math.max(0, -secondsSince(end)))} more`;
}

/**
 * In UTC like the logs, and with the date unless that is today's.
 * @param {number} milliseconds
 */
export function clock(milliseconds) {
  const [date, time] = new Date(milliseconds).toISOString().split("T");
  return `${new Date().toISOString().startsWith(date) ? "" : `${date} `}${time.slice(0, 8)} UTC`;
}

/**
 * The API's messages are phrases.
 * @param {string} phrase
 */
export function sentence(phrase) {
  return phrase.charAt(0).toUpperCase() + phrase.slice(1) + (phrase.endsWith(".") ? "" : ".");
}
