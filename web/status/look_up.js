// Decides whether what was typed names a feed or a host, and goes there.

import { failureOf, get } from "./api.js";
import { answered, aside, card, hostLink, link, nearMatches, notice, route } from "./parts.js";
import { Watch } from "./watch.js";

const SCHEME = /^([a-z][a-z0-9+.-]*:\/\/|feed:)/i;

/** @param {string} subject */
function parsed(subject) {
  const rest = subject.replace(/^feed:(?=https?:)/i, "").replace(SCHEME, "");
  // A browser would escape a space, even in a host's name.
  if (/^[^/]*\s/.test(rest)) return undefined;
  try {
    return new URL(`http://${rest}`);
  } catch {
    return undefined;
  }
}

/**
 * The subject's route, or else the subscribed feeds that nearly match it.
 * @param {string} subject @param {AbortSignal} signal
 */
async function find(subject, signal) {
  const url = parsed(subject);
  if (!url) return [];
  /** @type {Set<string>} */
  const near = new Set();
  // Even the root of a site may be a feed, so only a bare name is not tried as one.
  const candidates = SCHEME.test(subject) ? [subject]
    : /[/?]/.test(subject) ? [`https://${subject}`, `http://${subject}`] : [];
  for (const candidate of candidates) {
    try {
      return route("feed", { url: (await get("feed", { url: candidate }, signal)).url });
    } catch (error) {
      const failure = failureOf(error);
      if (failure.code !== "not_found") throw failure;
      for (const each of failure.candidates) near.add(each);
    }
  }
  const isHost = near.size === 0 && url.pathname === "/" && !url.search;
  return isHost ? route("host", { host: url.hostname }) : [...near];
}

/** @param {string} subject @returns {import("./parts.js").View} */
export function lookUpView(subject) {
  const watch = new Watch(async (signal) => {
    const found = await find(subject, signal);
    if (typeof found === "string" && !signal.aborted) location.replace(found);
    return found;
  }, 5000);
  const host = parsed(subject)?.hostname;
  /** @param {string[]} near */
  const notFound = (near) => [
    notice("plain", host ? "That feed is not subscribed." : "That is neither a URL nor a host."),
    nearMatches(near),
    host && aside("See its host, ", hostLink(host), "."),
    aside(link(route("feeds", { search: subject }), "Search the feeds for it")),
  ];
  const draw = () => [card(subject, "wide",
    ...answered(watch, (found) => typeof found === "string" ? [] : notFound(found)))];
  return { watches: [watch], draw };
}
