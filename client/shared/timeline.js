import { el } from "./dom.js";
import { overlaps, ticks } from "./time-axis.js";

const LEGEND = { director: "instruction", provocation: "provocation or overlap", passed: "goal" };

/** A live call's two lanes of speech over `seconds` from `from`, with the steering above and the goals below. */
export function timeline(view, from, seconds) {
  const { speech, goals } = view.result;
  const share = (at) => `${(100 * (at - from)) / seconds}%`;
  const stretches = (className, spans) =>
    spans
      .filter(([, end]) => end > from)
      .map(([start, end]) =>
        el("div", { className, style: { left: share(start), width: share(from + end - start) } }),
      );
  const mark = (className, at, title, text = "") =>
    at >= from && el("span", { className: `mark ${className}`, title, style: { left: share(at) } }, text);
  const lane = (...children) => el("div", { className: "lane" }, ...children);

  const playhead = el("div", { className: "playhead" });
  const provocations = view.events.filter((event) => event.onset_s != null);
  const tracks = el(
    "div",
    { className: "tracks" },
    lane(
      view.instructions.map((instruction) => mark("small director", instruction.at_s, instruction.text)),
      provocations.map((event) => mark("small provocation", event.onset_s, event.kind)),
    ),
    lane(stretches("speech caller", speech.caller)),
    lane(stretches("speech agent", speech.agent)),
    lane(goals.map((goal, index) => goal.done && mark("passed", goal.at_s, goal.do, `${index + 1}`))),
    lane(ticks(from, seconds, 8)),
    stretches("band overlap", overlaps(speech)),
    playhead,
  );
  const names = ["Steering", "Caller", "Agent", "Goals"].map((name) => el("div", {}, name));
  const legend = Object.entries(LEGEND).map(([className, text]) => el("span", { className }, text));
  return {
    elements: [
      el("div", { className: "timeline live" }, el("div", { className: "names" }, names), tracks),
      el("div", { className: "legend" }, legend),
    ],
    showPlayhead(at) {
      playhead.style.left = share(at);
    },
  };
}
