import { el } from "./dom.js";

/**
 * Everything said and done, in order: `{at, until, tone, who, text, aside}`.
 * A spoken one has its `line`, and a `routine` one is an instruction that the next line merely carries out.
 */
export function moments({ transcript, instructions, events }, isOver = false) {
  const said = transcript
    .filter((line) => line.text)
    .map((line) => ({
      at: line.start_s,
      until: line.end_s,
      tone: line.speaker,
      who: line.speaker,
      text: line.text,
      line,
    }));
  const instructed = instructions.map((instruction) => ({
    at: instruction.at_s - 0.001,
    tone: "director",
    who: instruction.purpose === "person" ? "person" : "director",
    aside: true,
    routine: instruction.purpose !== "person" && instruction.status === "performed",
    text: instruction.text + fate(instruction, isOver),
  }));
  return [...said, ...instructed, ...events.map(action)].sort((a, b) => a.at - b.at);
}

function fate({ status, reason }, isOver) {
  if (status === "accepted") return isOver ? " (never spoken)" : " (not spoken yet)";
  return status === "dropped" ? ` (not spoken. ${reason})` : "";
}

function action(event) {
  if (event.type === "tool_call") {
    const text = `${event.name} ${JSON.stringify(event.arguments, null, 1).replace(/\n\s*/g, " ")}`;
    return { at: event.at_s, tone: "tool", who: "tool", aside: true, text };
  }
  const text = event.kind + (event.onset_s == null ? " (missed)" : "");
  return { at: event.onset_s ?? event.at_s, tone: "provocation", who: "provoke", aside: true, text };
}

/** With `play`, it is a button that plays from its time. */
export function momentRow(moment, play) {
  const { line = {} } = moment;
  const kinds = [moment.tone, moment.aside && "aside", moment.routine && "routine"].filter(Boolean);
  const words = (line.pieces ?? [moment.text]).map((piece, index) =>
    index % 2 ? el("mark", { className: line.tone }, piece) : piece,
  );
  return el(
    play ? "button" : "div",
    { className: `row ${kinds.join(" ")}`, onclick: play ? () => play(moment.at) : null },
    el("time", {}, Math.max(0, moment.at).toFixed(1)),
    el("span", { className: "who" }, moment.who),
    el(
      "span",
      { className: "words" },
      words,
      line.cut_off && " (cut off)",
      line.note && [" ", el("span", { className: `note ${line.note.kind}` }, line.note.text)],
      line.understood && el("span", { className: "understood" }, `understood: ${line.understood}`),
    ),
  );
}
