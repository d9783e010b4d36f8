// The status page's frame: signing in, choosing the view, and keeping it drawn.

import { forgetIdentity, signedInAs } from "./access.js";
import { actorsView } from "./actors.js";
import { session } from "./api.js";
import { dateline, health, staleWarning, watchCluster } from "./cluster.js";
import { byId, html, redraw } from "./dom.js";
import { failingView, watchFailing } from "./failing.js";
import { feedView } from "./feed.js";
import { hostView } from "./host.js";
import { feedsView, hostsView } from "./lists.js";
import { lookUpView } from "./look_up.js";
import { overview } from "./overview.js";
import { route } from "./parts.js";
import { pauseAll } from "./pause_all.js";
import { sentence } from "./words.js";

const TICK_MS = 1000;
const TABS = [["", "Overview"], ["failing", "Failing"], ["feeds", "Feeds"], ["hosts", "Hosts"],
  ["actors", "Actors"]];

let cluster = watchCluster();
let failing = watchFailing();
let pausing = pauseAll(cluster);
let place = placeInAddress();
/** @type {import("./parts.js").View | undefined} */
let view;

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * The fragment names the view, so that it can be linked to. Any other is something to look up.
 * @returns {{name: string, query: Record<string, string>}}
 */
function placeInAddress() {
  const fragment = location.hash.slice(1) || "/";
  const [, name = "find", query = `subject=${fragment.replace(/[&+]/g, encodeURIComponent)}`] =
    /^\/(\w*)\??(.*)/.exec(fragment) ?? [];
  return { name, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {typeof place} place */
function viewOf({ name, query }) {
  switch (name) {
    case "failing": return failingView(failing, query.cause ?? "");
    case "feeds": return feedsView(query);
    case "feed": return feedView(query.url ?? "");
    case "hosts": return hostsView(query);
    case "host": return hostView(query.host ?? "");
    case "actors": return actorsView();
    case "find": return lookUpView(query.subject ?? "");
    default: return overview(cluster, failing);
  }
}

function draw() {
  const hasToken = session.token() !== null;
  const admitted = hasToken && Boolean(cluster.value ?? cluster.failure);
  byId("sign-in").hidden = hasToken;
  for (const part of document.querySelectorAll(".private")) {
    part.toggleAttribute("hidden", !admitted);
  }
  redraw(byId("health"), hasToken && health(cluster));
  redraw(byId("dateline"), dateline(cluster));
  redraw(byId("identity"), signedInAs());
  redraw(byId("stale"), staleWarning(cluster));
  redraw(byId("pause-all"), pausing.offer());
  redraw(byId("pausing"), ...pausing.draw());
  redraw(byId("tabs"), ...TABS.map(([name, title]) =>
    html("a", { href: route(name), "aria-current": name === place.name && "page" }, title)));
  byId("view").classList.toggle("stale", cluster.failure !== undefined);
  redraw(byId("view"), ...(view?.draw() ?? []));
}

function tick() {
  if (session.token() !== null) cluster.tick();
  // Lists cost the cluster something, so a tab that nobody sees does not read them.
  if (!document.hidden) view?.watches.forEach((watch) => watch.tick());
  draw();
}

function open() {
  view?.watches.forEach((watch) => watch.stop());
  place = placeInAddress();
  view = session.token() === null ? undefined : viewOf(place);
  scrollTo(0, 0);
  tick();
}

/** @param {string} reason */
function signOut(reason) {
  session.end();
  forgetIdentity();
  cluster.stop();
  cluster = watchCluster();
  failing = watchFailing();
  pausing = pauseAll(cluster);
  byId("refusal").textContent = reason;
  open();
  field("token").focus();
}

session.onRefused = (reason) => signOut(sentence(reason));
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  session.begin(field("token").value.trim());
  field("token").value = "";
  open();
});
byId("sign-out").addEventListener("click", () => signOut(""));
byId("look-up").addEventListener("submit", (event) => {
  event.preventDefault();
  const subject = field("subject").value.trim();
  if (subject) location.hash = route("find", { subject });
});
addEventListener("hashchange", open);
addEventListener("changed", draw);

open();
if (session.token() === null) field("token").focus();
setInterval(tick, TICK_MS);
