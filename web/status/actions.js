// Sends an operator's change, and says in words what came of it.

import { ask, failureOf } from "./api.js";
import { html } from "./dom.js";
import { notice } from "./parts.js";
import { changed } from "./watch.js";
import { sentence } from "./words.js";

/** @typedef {[import("./parts.js").Tone, string]} Outcome */

export class Actions {
  /** @param {{reload(): unknown}} watch Of what the actions change. */
  constructor(watch) {
    this.watch = watch;
    this.busy = false;
    /** @type {Outcome | undefined} */
    this.outcome = undefined;
  }

  /**
   * @param {string} name @param {string} method @param {string} path
   * @param {import("./api.js").Query} query @param {(answer: any) => Outcome} describe
   */
  async send(name, method, path, query, describe) {
    if (this.busy) return;
    this.busy = true;
    this.outcome = ["plain", `${name}: waiting for the node…`];
    changed();
    try {
      this.outcome = describe(await ask(method, path, query));
    } catch (error) {
      const { code, message } = failureOf(error);
      const unsure = ["no_answer", "unavailable", "out_of_reach", "timeout"].includes(code);
      const verdict = unsure ? "may or may not have taken effect" : "was refused";
      this.outcome = ["bad", sentence(`${name} ${verdict}: ${message}`)];
    }
    this.busy = false;
    this.watch.reload();
    changed();
  }

  draw() {
    return html("div", { role: "status", "data-key": "outcome" },
      this.outcome && notice(...this.outcome));
  }
}
