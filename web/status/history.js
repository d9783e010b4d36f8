// Turns samples of the counters into the charts' points. What is not known is a gap, not a zero.

/** @typedef {import("./cluster.js").Reading} Reading */
/** @typedef {{polls: number, lag: number, errors: number}} Figures */
/** @typedef {{at: number, figures: Figures | undefined}} Point */

const HISTORY_MS = 600_000;
const LARGEST_DRIFT_MS = 10_000;

/**
 * Whether the node's clock and the stopwatch agree, as they do unless one has jumped or slept.
 * @param {Reading} earlier @param {Reading} later
 */
export function keptTime(earlier, later) {
  return Math.abs(later.at - earlier.at - (later.takenAt - earlier.takenAt)) < LARGEST_DRIFT_MS;
}

/** @param {Reading} earlier @param {Reading} later @returns {Figures | undefined} */
function figuresBetween(earlier, later) {
  if (!earlier.whole || !later.whole || !keptTime(earlier, later)) return undefined;
  const figures = { polls: 0, errors: 0, lag: later.stats.lag_seconds };
  const seconds = Math.max(1, later.takenAt - earlier.takenAt) / 1000;
  for (const node of later.nodes) {
    const twin = earlier.nodes.find(({ name }) => name === node.name);
    if (node.shards === 0 && !twin?.shards) continue;
    for (const counter of /** @type {const} */ (["polls", "errors"])) {
      const growth = (node[counter] ?? NaN) - (twin?.[counter] ?? NaN);
      // A node that has restarted, come or gone has done an unknown amount.
      if (!(growth >= 0)) return undefined;
      figures[counter] += growth / seconds;
    }
  }
  return figures;
}

/**
 * @param {import("./cluster.js").Sample} earlier @param {Reading} later
 * @param {boolean} interrupted Whether a question between them went unanswered.
 * @returns {Point[]}
 */
export function pointsUpTo(earlier, later, interrupted) {
  const { at } = later;
  return [...earlier.points.filter((point) => point.at <= at && at - point.at < HISTORY_MS),
    { at, figures: interrupted ? undefined : figuresBetween(earlier, later) }];
}

/**
 * The runs of points between the gaps.
 * @param {Point[]} points @param {keyof Figures} series
 */
export function stretches(points, series) {
  /** @type {{at: number, value: number}[][]} */
  const runs = [[]];
  for (const { at, figures } of points) {
    if (figures) runs[runs.length - 1].push({ at, value: figures[series] });
    else runs.push([]);
  }
  return runs.filter((run) => run.length > 0);
}
