// The status page. It only reads, and whatever it is told goes into the document as text.

/** @typedef {Record<string, any>} Row An object of the HTTP API; see docs/openapi.yaml. */
/** @typedef {{at: number, stats: Row, actors: Row[]}} Sample */
/** @typedef {{at: number, polls: number, lag: number, errors: number}} Point */

const REFRESH_MS = 2000;
const SHORTEST_CHART_MS = 60_000;
const LONGEST_CHART_MS = 600_000;
const SHARDS = 256;
const OVERDUE_COUNTED = 10_000; // a node stops counting at about this many
const STATUS_TONES = new Map([
  ["active", "good"], ["backoff", "caution"], ["disallowed", "caution"], ["gone", "bad"],
]);

// Elements

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Row} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Values

/** @param {number} value */
function number(value) {
  return value.toLocaleString("en", { maximumFractionDigits: 1 });
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 120) return `${number(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${number(seconds / 3600)} h` : `${number(seconds / 86_400)} days`;
}

/** @param {string} time */
function relative(time) {
  if (time.startsWith("9999")) return "further notice";
  const seconds = Math.round((Date.parse(time) - Date.now()) / 1000);
  return seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;
}

/** @param {string} key */
function label(key) {
  const words = key.replace(/_(at|seconds)$/, "").replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * A member's name says what kind of value it holds.
 * @param {string} key @param {any} value
 */
function shown(key, value) {
  if (value === null || value === undefined) return html("span", "faint", "–");
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (key === "overdue" && value >= OVERDUE_COUNTED) return `${number(value)}+`;
  if (typeof value === "number") {
    return /_seconds$|^crawl_delay$|^spacing$/.test(key) ? duration(value) : number(value);
  }
  if (/(^|_)(at|until)$/.test(key)) {
    return Object.assign(html("time", "", relative(value)), { title: value });
  }
  if (key === "host") {
    return Object.assign(html("a", "", value), { href: `#${encodeURIComponent(value)}` });
  }
  if (key === "last_error") return html("span", "bad", `${value.code}: ${value.message}`);
  if (key === "status") return html("span", STATUS_TONES.get(value) ?? "", value);
  if (key === "waiting_for" || key === "pause_reason") return html("span", "caution", value);
  return html("span", key === "trouble" || key === "error" ? "bad" : "", value);
}

/** @param {Row[]} rows @param {string[]} keys */
function table(rows, keys) {
  if (rows.length === 0) return html("p", "faint", "None");
  /** @param {string} key */
  const alignment = (key) => (rows.some((row) => typeof row[key] === "number") ? "number" : "");
  return html("table", "",
    html("tr", "", ...keys.map((key) => html("th", alignment(key), label(key)))),
    ...rows.map((row) =>
      html("tr", "", ...keys.map((key) => html("td", alignment(key), shown(key, row[key]))))));
}

/** @param {[string, any][]} members */
function definitions(members) {
  return members.map(([key, value]) =>
    html("div", "", html("dt", "", label(key)), html("dd", "", shown(key, value))));
}

// The overview

/** @param {Row[]} rows @param {(row: Row) => number} amount */
function sum(rows, amount) {
  return rows.reduce((total, row) => total + amount(row), 0);
}

/**
 * Counters start again with their node, so each row is compared with its own earlier self.
 * @param {Row[]} earlier @param {Row[]} later @param {string} counter
 */
function growth(earlier, later, counter) {
  return sum(later, (row) => {
    const twin = earlier.find((old) => ["name", "node", "kind"].every((k) => old[k] === row[k]));
    return Math.max(0, row[counter] - twin?.[counter]) || 0;
  });
}

/**
 * @param {"polls" | "lag" | "errors"} series @param {string} title @param {string} tone
 * @param {(value: number) => string} format
 */
function drawChart(series, title, tone, format) {
  const [left, right, top, bottom] = [44, 356, 8, 92];
  const last = points[points.length - 1];
  const span = Math.max(SHORTEST_CHART_MS, last.at - points[0].at);
  const highest = Math.max(1, ...points.map((point) => point[series]));
  const step = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  const ceiling = Math.ceil(highest / step) * step;
  /** @param {Point} point */
  const x = (point) => right - ((last.at - point.at) / span) * (right - left);
  /** @param {number} value */
  const y = (value) => bottom - (value / ceiling) * (bottom - top);
  const line = points.map((point) => `${x(point)},${y(point[series])}`).join(" ");
  const grid = [0, ceiling / 2, ceiling].flatMap((value) => [
    svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 6, y: y(value) + 3, "text-anchor": "end" }, format(value)),
  ]);
  byId(series).replaceChildren(
    html("h2", "", title, html("span", tone, format(last[series]))),
    svg("svg", { viewBox: "0 0 360 108", class: tone, role: "img", "aria-label": title },
      ...grid,
      svg("polygon", { points: `${x(points[0])},${bottom} ${line} ${right},${bottom}` }),
      svg("polyline", { points: line }),
      svg("text", { x: left, y: 106 }, `${duration(Math.round(span / 1000))} ago`),
      svg("text", { x: right, y: 106, "text-anchor": "end" }, "now")));
}

/** @param {Row} stats */
function drawTotals({ feeds, hosts, polls, not_modified, entries, errors, overdue, in_flight }) {
  const answered_304 = polls > 0 ? `${number((100 * not_modified) / polls)}%` : null;
  const totals = { feeds, hosts, polls, answered_304, entries, errors, in_flight, overdue };
  byId("totals").replaceChildren(...definitions(Object.entries(totals)));
}

/** @param {Row[]} nodes */
function drawNodes(nodes) {
  /** @param {string} name @param {number} count @param {string} className */
  const share = (name, count, className) => {
    const bar = html("span", className, `${name} · ${count}`);
    bar.style.flexGrow = String(count);
    bar.hidden = count <= 0;
    return bar;
  };
  const unserved = SHARDS - sum(nodes, (node) => node.shards);
  byId("nodes").replaceChildren(
    html("h2", "", "Nodes and shards"),
    html("div", "shards", ...nodes.map((node) => share(node.name, node.shards, "")),
      share("unserved", unserved, "unserved")),
    table(nodes, ["name", "up", "egress", "shards", "standby_shards", "feeds", "polls", "errors",
      "lag_seconds", "draining", "trouble"]));
  const ready = nodes.filter((node) => node.ready).length;
  const tone = unserved > 0 ? "bad" : ready < nodes.length ? "caution" : "good";
  showHealth(`${ready} of ${nodes.length} ${nodes.length === 1 ? "node" : "nodes"} ready`, tone);
}

/** @param {Row[]} earlier @param {Row[]} actors @param {number} seconds */
function drawActors(earlier, actors, seconds) {
  const rows = [...new Set(actors.map((row) => row.kind))].map((kind) => {
    const own = actors.filter((row) => row.kind === kind);
    const [deepest] = own.flatMap((row) => row.deepest).sort((a, b) => b.mailbox - a.mailbox);
    return {
      kind,
      role: own[0].role,
      count: sum(own, (row) => row.count),
      "messages/s": Math.round(growth(earlier, own, "messages") / seconds),
      busy_percent: (100 * growth(earlier, own, "handling_seconds")) / seconds,
      mailbox: sum(own, (row) => row.mailbox),
      restarts: sum(own, (row) => row.restarts),
      deepest_mailbox: deepest && `${deepest.name} (${deepest.mailbox})`,
    };
  });
  byId("actors").replaceChildren(html("h2", "", "Actors"), table(rows, Object.keys(rows[0] ?? {})));
}

/** @param {Row} stats */
function drawHosts(stats) {
  byId("hosts").replaceChildren(
    html("h2", "", "Paused hosts"), table(stats.paused_hosts, ["host", "paused_until"]),
    html("h2", "", "Busiest hosts"), table(stats.busiest_hosts, ["host", "queued", "requests"]));
}

/** @param {string} text @param {string} tone */
function showHealth(text, tone) {
  Object.assign(byId("health"), { textContent: text, className: tone });
}

// Asking the node

/** @type {Sample | undefined} */
let previous;
/** @type {Point[]} */
let points = [];
let refreshing = false;

/** @param {string} path @param {Record<string, string>} query @returns {Promise<Row>} */
async function get(path, query = {}) {
  const response = await fetch(`v1/${path}?${new URLSearchParams(query)}`, {
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` },
  });
  if (response.status === 401) signOut("The node refused that token.");
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

/** @param {Sample} sample @param {Row[]} nodes */
function draw(sample, nodes) {
  const { at, stats, actors } = sample;
  const earlier = previous ?? sample;
  const seconds = (at - earlier.at) / 1000 || 1;
  /** @param {string} counter */
  const rate = (counter) => growth(earlier.stats.nodes, stats.nodes, counter) / seconds;
  // The first sample gives no rates, so its point only stands in until the second.
  points = points.filter((point) => at - point.at < LONGEST_CHART_MS && point.at > 0);
  points.push({
    at: previous ? at : 0, polls: rate("polls"), lag: stats.lag_seconds, errors: rate("errors"),
  });
  previous = sample;

  const warnings = /** @type {string[]} */ (stats.warnings ?? []);
  byId("warnings").replaceChildren(...warnings.map((text) => html("p", "caution", text)));
  drawTotals(stats);
  drawChart("polls", "Polls a second", "accent", number);
  drawChart("lag", "Lag", "caution", duration);
  drawChart("errors", "Errors a second", "bad", number);
  drawNodes(nodes.map((node, index) => ({ ...stats.nodes[index], ...node })));
  drawActors(earlier.actors, actors, seconds);
  drawHosts(stats);
}

async function refresh() {
  if (refreshing || !sessionStorage.getItem("token")) return;
  refreshing = true;
  try {
    const [stats, { actors }, { nodes }] =
      await Promise.all([get("stats"), get("actors"), get("nodes")]);
    if (!sessionStorage.getItem("token")) return;
    draw({ at: Date.now(), stats, actors }, nodes);
    showSignedIn(true);
  } catch (error) {
    if (sessionStorage.getItem("token")) showHealth(`No answer from this node: ${error}`, "bad");
  } finally {
    refreshing = false;
  }
}

/** @param {Row} record */
function explanation(record) {
  const members = Object.entries(record);
  const lists = members.filter(([, value]) => Array.isArray(value));
  return [
    html("dl", "", ...definitions(members.filter(([, value]) => !Array.isArray(value)))),
    ...lists.flatMap(([key, rows]) =>
      [html("h2", "", label(key)), table(rows, Object.keys(rows[0] ?? {}))]),
  ];
}

// The subject is the address's fragment, so that a look-up can be linked to.
async function lookUp() {
  const fragment = location.hash;
  const found = byId("found");
  found.hidden = fragment === "" || !sessionStorage.getItem("token");
  if (found.hidden) return;
  let subject = fragment.slice(1);
  let content;
  try {
    subject = field("subject").value = decodeURIComponent(subject);
    content = explanation(await (subject.includes("/")
      ? get("feed", { url: subject }) : get("host", { host: subject })));
  } catch (error) {
    content = [html("p", "bad", /** @type {Error} */ (error).message)];
  }
  if (fragment !== location.hash) return;
  const close = html("button", "quiet", "Close");
  close.addEventListener("click", () => { location.hash = ""; });
  found.replaceChildren(close, html("h2", "", subject), ...content);
  scrollTo(0, 0);
}

// Signing in

/** @param {boolean} signedIn */
function showSignedIn(signedIn) {
  for (const part of document.querySelectorAll(".private")) part.toggleAttribute("hidden", !signedIn);
  byId("sign-in").hidden = signedIn;
}

/** @param {string} reason */
function signOut(reason) {
  sessionStorage.removeItem("token");
  byId("refusal").textContent = reason;
  showHealth("", "");
  showSignedIn(false);
  field("token").focus();
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", field("token").value.trim());
  field("token").value = "";
  refresh().then(lookUp);
});
byId("sign-out").addEventListener("click", () => signOut(""));
byId("look-up").addEventListener("submit", (event) => {
  event.preventDefault();
  const fragment = `#${encodeURIComponent(field("subject").value.trim())}`;
  if (fragment === location.hash) lookUp();
  location.hash = fragment;
});
addEventListener("hashchange", lookUp);

if (!sessionStorage.getItem("token")) signOut("");
refresh().then(lookUp);
setInterval(refresh, REFRESH_MS);
