// Who is signed in, and what their token's scope lets them do.

import { get, session } from "./api.js";
import { aside } from "./parts.js";

/** @typedef {import("./types.js").Scope} Scope */

/**
 * Each includes those before it.
 * @type {Scope[]}
 */
const SCOPES = ["read", "app", "admin"];

/**
 * By the token itself, whose name and scope never change.
 * @type {Map<?string, import("./types.js").Token>}
 */
const known = new Map();

/**
 * Asks whose the token is, unless that is known.
 * @param {AbortSignal} signal @param {number} timeout
 */
export async function identify(signal, timeout) {
  const token = session.token();
  if (!known.has(token)) known.set(token, (await get("", {}, signal, timeout)).token);
}

export function forgetIdentity() {
  known.clear();
}

export function signedInAs() {
  const token = known.get(session.token());
  return token && `Signed in as ${token.name}, with the scope ${token.scope}`;
}

/** @param {Scope} needed */
export function allows(needed) {
  const scope = known.get(session.token())?.scope;
  return scope !== undefined && SCOPES.indexOf(scope) >= SCOPES.indexOf(needed);
}

/**
 * The controls if the token may use them, and otherwise what it lacks.
 * @param {Scope} needed @param {string} actions Their names, to start a sentence.
 * @param {import("./dom.js").Child[]} controls
 */
export function ifAllowed(needed, actions, ...controls) {
  if (allows(needed)) return controls;
  const scope = known.get(session.token())?.scope;
  const held = scope ? `this token has ${scope}` : "this token's scope is not known yet";
  return [aside(`${actions} need the scope ${needed}, and ${held}.`)];
}
