// Sends an operator's change, and says what came of it for as long as that is true.

import { ask, failureOf } from "./api.js";
import { html } from "./dom.js";
import { button, notice } from "./parts.js";
import { elapsed } from "./time.js";
import { changed } from "./watch.js";
import { sentence } from "./words.js";

/** @typedef {[import("./parts.js").Tone, string] | false} Outcome False once it is not true. */

const LONGEST_SHOWN_MS = 60_000;

/** @template T */
export class Actions {
  /** @param {import("./watch.js").Watch<T>} watch Of what the actions change. */
  constructor(watch) {
    this.watch = watch;
    /** The name of the action that is under way. */
    this.busy = "";
    /** @type {(() => Outcome) | undefined} */
    this.outcome = undefined;
    this.doneAt = 0;
    /** The name of the latest action, if that failed. */
    this.failed = "";
  }

  /**
   * @param {string} name @param {string} method @param {string} path
   * @param {import("./api.js").Query} query
   * @param {(latest: T | undefined, answer: any) => Outcome} describe Is given each later answer
   *   of the watch, or undefined if its subject is not found, and the answer to the change.
   */
  async send(name, method, path, query, describe) {
    if (this.busy) return;
    this.busy = name;
    this.failed = "";
    changed();
    try {
      const answer = await ask(method, path, query);
      this.outcome = () => this.confirmed(name, (latest) => describe(latest, answer));
    } catch (error) {
      const { code, message } = failureOf(error);
      this.failed = name;
      const unsure = ["no_answer", "unavailable", "out_of_reach", "timeout"].includes(code);
      const verdict = unsure ? "may or may not have taken effect" : "was refused";
      this.outcome = () => ["bad", sentence(`${name} ${verdict}: ${message}`)];
    }
    this.busy = "";
    this.doneAt = elapsed();
    this.watch.reload();
    changed();
  }

  /**
   * Only a current answer, to a question put after the change, says how things stand.
   * @param {string} name @param {(latest: T | undefined) => Outcome} describe @returns {Outcome}
   */
  confirmed(name, describe) {
    const { watch } = this;
    const isCurrent = watch.failure?.code === "not_found" || !watch.isStale();
    return watch.answeredAt >= this.doneAt && isCurrent ? describe(watch.value)
      : ["plain", `${name} was accepted. How things stand now is not known yet.`];
  }

  draw() {
    /** @type {Outcome | undefined} */
    const shown = this.busy ? ["plain", `${this.busy}: waiting for the node…`]
      : elapsed() - this.doneAt < LONGEST_SHOWN_MS && this.outcome?.();
    // If it comes true again, that is somebody else's doing.
    if (!shown) this.outcome = undefined;
    return html("div", { role: "status", "data-key": "outcome" }, shown && notice(...shown));
  }
}

/**
 * @param {string} question @param {string} refusal @param {() => void} refuse
 * @param {import("./dom.js").Child} consent
 */
export function confirmation(question, refusal, refuse, consent) {
  return html("div", { class: "notice bad row confirm", role: "alert", "data-key": "confirm" },
    html("span", "", question), consent, button(refusal, refuse));
}
