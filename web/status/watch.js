// Keeps an answer fresh, and knows how old it is.

import { failureOf } from "./api.js";

const LONGEST_REST_MS = 300_000;

/** Asks for the page to be drawn again. */
export function changed() {
  dispatchEvent(new Event("changed"));
}

/** @template T */
export class Watch {
  /**
   * @param {(signal: AbortSignal) => Promise<T>} load
   * @param {number} rest Milliseconds from one answer to the next question.
   * @param {number} thrift Rests this many times as long as the answer took, if that is longer.
   */
  constructor(load, rest, thrift = 0) {
    this.load = load;
    this.rest = rest;
    this.thrift = thrift;
    /**
     * The latest answer, which outlives a failure.
     * @type {T | undefined}
     */
    this.value = undefined;
    /** @type {import("./api.js").Failure | undefined} */
    this.failure = undefined;
    /** @type {AbortController | undefined} */
    this.loading = undefined;
    this.askedAt = 0;
    this.answeredAt = 0;
    this.dueAt = 0;
  }

  tick() {
    if (!this.loading && Date.now() >= this.dueAt) this.reload();
  }

  async reload() {
    this.stop();
    const { signal } = (this.loading = new AbortController());
    this.askedAt = Date.now();
    let rest = this.rest;
    try {
      const value = await this.load(signal);
      if (signal.aborted) return;
      this.value = value;
      this.failure = undefined;
      this.answeredAt = Date.now();
      const earned = this.thrift * (this.answeredAt - this.askedAt);
      rest = Math.max(rest, Math.min(earned, LONGEST_REST_MS));
    } catch (error) {
      if (signal.aborted) return;
      this.failure = failureOf(error);
      if (this.failure.code === "not_found") this.value = undefined;
    }
    this.loading = undefined;
    this.dueAt = Date.now() + rest;
    changed();
  }

  /** For when the question has changed, so that the old answer would mislead. */
  restart() {
    this.value = this.failure = undefined;
    this.reload();
    changed();
  }

  stop() {
    this.loading?.abort();
    this.loading = undefined;
  }
}
