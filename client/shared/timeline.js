import { el } from "./dom.js";

const TICK_STEPS_S = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600];

function overlaps({ caller, agent }) {
  return caller
    .flatMap(([a, b]) => agent.map(([c, d]) => [Math.max(a, c), Math.min(b, d)]))
    .filter(([start, end]) => end > start);
}

/**
 * Two lanes of speech over `seconds` from `from`, with what was asked above them and what was found below.
 * With `play`, everything on it can be clicked.
 */
export function timeline(view, from, seconds, play) {
  const { result } = view;
  const share = (at) => `${(100 * (at - from)) / seconds}%`;
  const stretch = (className) => ([start, end]) =>
    end > from && el("div", { className, style: { left: share(start), width: share(from + end - start) } });
  const mark = (className, at, title, text = "") => {
    const onclick = (event) => {
      event.stopPropagation();
      play?.(at);
    };
    const properties = { className: `mark ${className}`, title, ariaLabel: title, onclick, style: { left: share(at) } };
    return at >= from && el(play ? "button" : "span", properties, text);
  };
  const lane = (...children) => el("div", { className: "lane" }, ...children);

  const step = TICK_STEPS_S.find((candidate) => seconds / candidate <= 8) ?? 600;
  const ticks = [];
  for (let at = Math.ceil(from / step) * step; at < from + seconds - 0.4 * step; at += step) {
    ticks.push(el("span", { className: "tick", style: { left: share(at) } }, `${at} s`));
  }
  const playhead = el("div", { className: "playhead" });
  const tracks = el(
    "div",
    { className: "tracks" },
    lane(
      view.instructions.map((instruction) => mark("small director", instruction.at_s, instruction.text)),
      view.events.filter((event) => event.onset_s != null).map((event) => mark("small provocation", event.onset_s, event.kind)),
    ),
    lane(result.speech.caller.map(stretch("speech caller"))),
    lane(result.speech.agent.map(stretch("speech agent"))),
    lane(
      result.goals.map((goal, index) => goal.done && mark("passed", goal.at_s, goal.do, `${index + 1}`)),
      result.checks.map((check) => check.passed !== true && check.at_s != null &&
        mark(check.passed === false ? "failed" : "invalid", check.at_s, check.reason, check.passed === false ? "✕" : "?")),
    ),
    lane(ticks),
    overlaps(result.speech).map(stretch("band overlap")),
    playhead,
  );
  tracks.onclick = (event) => {
    const box = tracks.getBoundingClientRect();
    play?.(from + (seconds * (event.clientX - box.left)) / box.width, 0);
  };

  const names = ["Steering", "Caller", "Agent", play ? "Verdict" : "Goals"].map((name) => el("div", {}, name));
  const legend = { director: "instruction", provocation: "provocation or overlap", passed: "goal", ...(play && { failed: "failed check" }) };
  return {
    elements: [
      el("div", { className: `timeline${play ? "" : " live"}` }, el("div", { className: "names" }, names), tracks),
      el("div", { className: "legend" }, Object.entries(legend).map(([className, text]) => el("span", { className }, text))),
    ],
    showPlayhead: (at) => (playhead.style.left = share(at)),
  };
}
