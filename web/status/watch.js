// Keeps an answer fresh, and knows how old it is.

import { failureOf } from "./api.js";
import { elapsed } from "./time.js";

const LONGEST_REST_MS = 300_000;
const SLOW_ANSWER_MS = 6000;

let era = 0;

/** Asks for the page to be drawn again. */
export function changed() {
  dispatchEvent(new Event("changed"));
}

/** Makes every watch due, for when the cluster is no longer as it was when they asked. */
export function outdateAnswers() {
  ++era;
}

/** @template T */
export class Watch {
  /**
   * @param {(signal: AbortSignal) => Promise<T>} load
   * @param {number} rest Milliseconds from one answer to the next question.
   * @param {number} thrift Rests this many times as long as answers take, if that is longer.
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
    this.era = era;
    this.took = 0;
    // These are as `elapsed` gives them.
    this.askedAt = 0;
    this.answeredAt = 0;
    this.dueAt = 0;
  }

  tick() {
    if (!this.loading && (elapsed() >= this.dueAt || this.era !== era)) this.reload();
  }

  async reload() {
    this.stop();
    const { signal } = (this.loading = new AbortController());
    this.askedAt = elapsed();
    this.era = era;
    let rest = this.rest;
    try {
      const value = await this.load(signal);
      if (signal.aborted) return;
      this.value = value;
      this.failure = undefined;
      this.answeredAt = elapsed();
      // One slow answer may be a node that hung. Only two in a row show a costly question.
      const took = this.answeredAt - this.askedAt;
      rest = Math.max(rest, Math.min(this.thrift * Math.min(took, this.took), LONGEST_REST_MS));
      this.took = took;
    } catch (error) {
      if (signal.aborted) return;
      this.failure = failureOf(error);
      this.took = 0;
      if (this.failure.code === "not_found") {
        this.value = undefined;
        this.answeredAt = elapsed();
      }
    }
    this.loading = undefined;
    this.dueAt = elapsed() + rest;
    changed();
  }

  /** For when the question has changed, so that the old answer would mislead. */
  restart() {
    this.value = this.failure = undefined;
    this.reload();
    changed();
  }

  stop() {
    if (this.loading) this.dueAt = Math.min(this.dueAt, this.askedAt);
    this.loading?.abort();
    this.loading = undefined;
  }

  isSlow() {
    return this.loading !== undefined && elapsed() - this.askedAt > SLOW_ANSWER_MS;
  }

  /** Whether a newer answer should have come by now. */
  isStale() {
    return this.failure !== undefined || this.isSlow() || elapsed() > this.dueAt + SLOW_ANSWER_MS;
  }

  /** The answer, for use where its age is not shown. */
  fresh() {
    return this.isStale() ? undefined : this.value;
  }

  secondsOld() {
    return Math.floor((elapsed() - this.answeredAt) / 1000);
  }
}
