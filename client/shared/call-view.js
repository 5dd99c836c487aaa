import { card, el } from "./dom.js";
import { timeline } from "./timeline.js";
import { momentRow, moments } from "./transcript.js";

const LEAD_IN_S = 0.2;
const SIGNS = new Map([[true, ["passed", "✓"]], [false, ["failed", "✕"]], [null, ["invalid", "?"]], [undefined, ["aside", "–"]]]);

function pairs(entries) {
  return el("dl", {}, entries.filter(([, value]) => value).flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

function transcriptRows(view, audio, play) {
  const rows = moments(view).map((moment) => ({ moment, row: momentRow(moment, play) }));
  audio.addEventListener("timeupdate", () => rows.forEach(({ moment, row }) =>
    row.classList.toggle("playing", moment.at <= audio.currentTime && audio.currentTime < moment.until)));
  return rows.length ? rows.map(({ row }) => row) : el("p", {}, "Nothing was said.");
}

function findingRow(held, text, { at_s, evidence }, play) {
  const [tone, sign] = SIGNS.get(held);
  const timed = play && at_s != null;
  return el(
    timed ? "button" : "div",
    { className: `row finding ${tone}`, onclick: timed ? () => play(at_s) : null },
    el("span", { className: "sign" }, sign),
    el("span", {}, text, evidence && el("q", {}, evidence)),
  );
}

function goalRow(goal, play) {
  return findingRow(goal.done, goal.do + (goal.done === null ? " (not checked)" : ""), goal, play);
}

/** One call: its player, timeline, transcript and verdict. Anything with a time plays from there. */
export function callView(view) {
  const { result } = view;
  const missing = el("p", { hidden: true }, "The recording cannot be played. A report must stay beside its call folders.");
  const isText = result.mode === "text";
  const source = isText ? {} : { src: view.audio };
  const audio = el("audio", { controls: true, preload: "metadata", ...source, onerror: () => (missing.hidden = false) });
  const play = isText ? null : (at, leadIn = LEAD_IN_S) => {
    audio.currentTime = Math.max(0, at - leadIn);
    audio.play().catch(() => {});
  };
  const { elements, showPlayhead } = timeline(view, 0, Math.max(result.metrics.seconds, 1), play);
  const follow = () => {
    showPlayhead(audio.currentTime);
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.addEventListener("play", follow);
  audio.addEventListener("seeked", () => audio.paused && follow());
  const tries = view.earlier.map((id, index) => el("a", { href: `#${encodeURIComponent(id)}` }, ` try ${index + 1}`));
  const line = Object.entries(result.line).filter(([name, value]) => value || (name === "snr_db" && value === 0));
  return [
    card(
      "",
      el("div", { className: "spread" },
        el("h1", {}, `${result.scenario} `, el("span", { className: `pill ${result.outcome}` }, result.outcome)),
        el("a", { href: "#" }, "All calls")),
      el("p", { className: "reason" }, result.reason, tries.length && " Earlier:", tries),
    ),
    isText ? card("", el("p", {}, "This was a text call. It has no audio, and its times are nominal.")) : card("", elements, audio, missing),
    el("div", { className: "columns" },
      card("Transcript", transcriptRows(view, audio, play)),
      el("div", { className: "stack" },
        result.checks.length && card("Checks", result.checks.map((check, index) => findingRow(check.ran ? check.passed : undefined, view.checks[index], check, play))),
        result.goals.length && card("The caller's goals", result.goals.map((goal) => goalRow(goal, play))),
        !isText && card("Metrics", pairs(view.figures)),
        card("Set-up", pairs([
          ["call", result.call_id],
          ["agent", `${result.agent} (${result.protocol})`],
          ["line", line.map(([name, value]) => (value === true ? name : `${name} ${value}`)).join(", ")],
          ["actor", result.actor],
          ...Object.entries(result.models),
          ["seed", `${result.seed}`],
        ])))),
  ];
}
