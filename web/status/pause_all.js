// Pausing and resuming every host, and the notice that each view has meanwhile.

import { allows, ifAllowed } from "./access.js";
import { Actions, confirmation } from "./actions.js";
import { isAllPaused } from "./cluster.js";
import { html } from "./dom.js";
import { button, durationField, form } from "./parts.js";
import { clock, lasting } from "./words.js";

/** @param {import("./cluster.js").Cluster} cluster */
export function pauseAll(cluster) {
  const actions = new Actions(cluster);
  /** @type {"pause" | "resume" | undefined} */
  let asking;
  const dismiss = () => { asking = undefined; };

  /** @param {string} time */
  function pause(time) {
    dismiss();
    // The notice says that it has worked.
    actions.send("Pausing all", "POST", "pause", { all: "true", for: time }, () => false);
  }

  function resume() {
    dismiss();
    actions.send("Resuming all", "POST", "resume", { all: "true" }, (sample) =>
      !isAllPaused(sample) &&
        ["good", "The pause of all hosts is over. Pauses of single hosts stay in force."]);
  }

  /** @param {import("./cluster.js").Sample} sample */
  function pausedNotice({ at, stats }) {
    const end = lasting(stats.all_paused_until ?? "");
    return html("div", { class: "notice bad row", role: "status", "data-key": "paused" },
      cluster.isStale() ? html("span", "", `All hosts were paused as of ${clock(at)}.`)
        : html("span", "", html("strong", "", `All hosts are paused ${end}.`),
          " No feed is polled."),
      ...(asking ? [] : ifAllowed("admin", "Pausing and resuming",
        button("Resume all…", () => { asking = "resume"; }))));
  }

  // A pause that failed may hold for some hosts only, and so has to be given again.
  const mayPause = () => !isAllPaused(cluster.value) || actions.failed === "Pausing all";
  const offer = () =>
    allows("admin") && mayPause() && button("Pause all…", () => { asking = "pause"; });

  function draw() {
    const paused = isAllPaused(cluster.value);
    // A colleague, or the end of the pause, may have settled the question.
    if (asking === "pause" ? !mayPause() : !paused) dismiss();
    return [
      paused && cluster.value && pausedNotice(cluster.value),
      asking === "pause" && confirmation("Stop the requests to every host, on every node?",
        "Keep polling", dismiss, form("pause-all", pause,
          durationField("pause-all-for", "For, such as 30m", "until resumed"),
          html("button", "danger", "Yes, pause all"))),
      asking === "resume" && confirmation("Poll again? Pauses of single hosts stay in force.",
        "Stay paused", dismiss, button("Yes, resume all", resume, "")),
      actions.draw(),
    ];
  }
  return { offer, draw };
}
