const TICK_STEPS_S = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600];

function overlaps({ caller, agent }) {
  return caller
    .flatMap(([a, b]) => agent.map(([c, d]) => [Math.max(a, c), Math.min(b, d)]))
    .filter(([start, end]) => end > start);
}

/** Two lanes of speech, with what was asked above them and what was found below. */
function timeline(view, audio, play) {
  const { result } = view;
  const seconds = Math.max(result.metrics.seconds, 1);
  const share = (at) => `${(100 * at) / seconds}%`;
  const stretch = (className) => ([start, end]) =>
    el("div", { className, style: { left: share(start), width: share(end - start) } });
  const mark = (className, at, title, text = "") => {
    const onclick = (event) => {
      event.stopPropagation();
      play(at);
    };
    return el("button", { className: `mark ${className}`, title, ariaLabel: title, onclick, style: { left: share(at) } }, text);
  };
  const lane = (...children) => el("div", { className: "lane" }, ...children);

  const step = TICK_STEPS_S.find((candidate) => seconds / candidate <= 8) ?? 600;
  const ticks = Array.from({ length: Math.ceil(seconds / step - 0.4) }, (_, index) =>
    el("span", { className: "tick", style: { left: share(index * step) } }, `${index * step} s`));
  const playhead = el("div", { className: "playhead" });
  const tracks = el(
    "div",
    { className: "tracks" },
    lane(
      view.instructions.map((cue) => mark("small director", cue.at_s, cue.text)),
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
    play((seconds * (event.clientX - box.left)) / box.width, 0);
  };
  const follow = () => {
    playhead.style.left = share(audio.currentTime);
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.addEventListener("play", follow);
  audio.addEventListener("seeked", () => audio.paused && follow());

  const names = ["Steering", "Caller", "Agent", "Verdict"].map((name) => el("div", {}, name));
  const legend = { director: "instruction", provocation: "provocation or overlap", passed: "goal", failed: "failed check" };
  return [
    el("div", { className: "timeline" }, el("div", { className: "names" }, names), tracks),
    el("div", { className: "legend" }, Object.entries(legend).map(([className, text]) => el("span", { className }, text))),
  ];
}
