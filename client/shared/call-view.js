import { card, el } from "./dom.js";
import { Playback } from "./playback.js";
import { player, playIcon } from "./player.js";
import { momentRow, moments } from "./transcript.js";

const LEAD_IN_S = 0.2;
const SIGNS = new Map([
  [true, ["passed", "✓"]],
  [false, ["failed", "✕"]],
  [null, ["invalid", "?"]],
  [undefined, ["aside", "–"]],
]);

/**
 * One call: its verdict, player, transcript and checks. Anything with a time plays from there.
 * `view.audio` is an address, a promise of one, or null, and `silence` says why it may not play.
 * `cue` is `{at, play}`: the moment to open it at.
 */
export function callView(view, options = {}) {
  const { silence = "The recording is missing, or cannot be played.", cue } = options;
  const { result } = view;
  const isText = result.mode === "text";
  const playback = isText ? null : new Playback(view.audio, Math.max(result.metrics.seconds, 1));
  const play = playback && ((at) => playback.play(at - LEAD_IN_S));
  const callouts = new Map(
    view.marks.map((mark, index) => [mark, callout(mark, index ? "" : result.reason, playback)]),
  );
  const reveal = (mark) => callouts.get(mark)?.scrollIntoView({ block: "nearest" });
  const hear = (mark) => {
    playback?.play(mark.hear_s);
    reveal(mark);
  };
  if (cue) {
    if (cue.play) playback?.play(cue.at);
    else playback?.seek(cue.at);
    // By then it is in the page.
    queueMicrotask(() => reveal(view.marks.find((mark) => mark.hear_s === cue.at)));
  }
  const details = el(
    "div",
    { className: "stack" },
    result.checks.length && card("Checks", checkRows(view, play, hear)),
    result.goals.length && card("The caller's goals", goalRows(result.goals, play)),
    !isText && view.figures.length && card("Metrics", pairs(view.figures)),
    card("Settings", pairs(view.settings)),
  );
  const body = el(
    "div",
    { className: "call-body" },
    playback
      ? player(view, playback, hear, silence)
      : card("", el("small", {}, "This was a text call. It has no audio, and its times are nominal.")),
    el("div", { className: "columns" }, transcriptCard(view, playback, play, callouts), details),
  );
  return [verdictCard(view, options, hear), body];
}

function verdictCard({ result, marks, earlier }, options, hear) {
  const { name = result.scenario, back = "#", actions = [], notice, tries = earlier } = options;
  const isText = result.mode === "text";
  const links = tries.map((id, index) => [
    " ",
    el("a", { href: `#${encodeURIComponent(id)}` }, `try ${index + 1}`),
  ]);
  const faults = marks.map((mark) =>
    el(
      "button",
      { className: `control fault ${mark.tone}`, onclick: () => hear(mark) },
      !isText && [playIcon(), el("time", {}, `${mark.at_s.toFixed(1)} s`)],
      mark.title,
    ),
  );
  const pill = el("span", { className: `pill ${result.outcome}` }, result.outcome);
  return card(
    "",
    el(
      "div",
      { className: "spread" },
      el("h1", { tabIndex: -1 }, `${name} `, pill),
      el("div", { className: "actions" }, actions, el("a", { href: back }, "All calls")),
    ),
    notice,
    el("p", { className: "reason" }, result.reason),
    faults.length && el("div", { className: "faults" }, faults),
    links.length && el("p", {}, el("small", {}, "It replaced an earlier", links.flat(), ".")),
  );
}

/** The player may have scrolled the verdict away, so the main finding repeats its `reason`. */
function callout(mark, reason, playback) {
  const detail = mark.detail || reason;
  return el(
    playback ? "button" : "div",
    { className: `row callout ${mark.tone}`, onclick: playback && (() => playback.play(mark.hear_s)) },
    el("time", {}, mark.at_s.toFixed(1)),
    el("span", { className: "who" }, mark.tone === "failed" ? "✕ fault" : `! ${mark.tone}`),
    el("span", { className: "words" }, el("b", {}, mark.title), detail && el("small", {}, detail)),
  );
}

function transcriptCard(view, playback, play, callouts) {
  const rows = moments(view, true).map((moment) => ({ ...moment, row: momentRow(moment, play) }));
  playback?.watch(() => {
    for (const { at, until, row } of rows) {
      row.classList.toggle("playing", playback.at > 0 && at <= playback.at && playback.at < until);
    }
  });
  const faults = [...callouts].map(([mark, row]) => {
    // A fault comes straight after its line, but a silence begins before the line that it leaves unanswered.
    const lineAt = view.transcript[mark.line]?.start_s;
    return { at: lineAt <= mark.at_s + 1 ? lineAt : mark.at_s, row };
  });
  const ordered = [...rows, ...faults].sort((a, b) => a.at - b.at).map(({ row }) => row);
  const showAll = el("label", {}, el("input", { type: "checkbox" }), " The director's instructions");
  return el(
    "section",
    { className: "card transcript" },
    el(
      "div",
      { className: "spread" },
      el("h2", {}, "Transcript"),
      rows.some((each) => each.routine) && showAll,
    ),
    !rows.length && el("p", {}, view.problem || "Nothing was said."),
    ordered,
  );
}

function checkRows(view, play, hear) {
  return view.result.checks.map((check, index) => {
    const mark = view.marks.find((each) => each.check === index);
    const onclick = mark ? () => hear(mark) : playFrom(check, play);
    return findingRow(check.ran ? check.passed : undefined, view.checks[index], check.evidence, onclick);
  });
}

function goalRows(goals, play) {
  return goals.map((goal) => {
    const text = goal.do + (goal.done === null ? " (not checked)" : "");
    return findingRow(goal.done, text, goal.evidence, playFrom(goal, play));
  });
}

function playFrom({ at_s }, play) {
  return play && at_s != null ? () => play(at_s) : null;
}

function findingRow(held, text, evidence, onclick) {
  const [tone, sign] = SIGNS.get(held);
  return el(
    onclick ? "button" : "div",
    { className: `row finding ${tone}`, onclick },
    el("span", { className: "sign" }, sign),
    el("span", {}, text, evidence && el("q", {}, evidence)),
  );
}

function pairs(entries) {
  return el(
    "dl",
    {},
    entries.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}
