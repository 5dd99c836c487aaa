import { el } from "./dom.js";

/** Everything said and done, in order: `{at, until, tone, who, text, aside}`. */
export function moments({ transcript, instructions, events }) {
  const said = transcript.filter((line) => line.text).map((line) => ({
    at: line.start_s, until: line.end_s, tone: line.speaker, who: line.speaker,
    text: line.text + (line.cut_off ? " (cut off)" : ""),
  }));
  const instructed = instructions.map((instruction) => ({
    at: instruction.at_s - 0.001, tone: "director", who: instruction.purpose === "person" ? "person" : "director", aside: true,
    text: instruction.text + { performed: "", accepted: " (not spoken yet)", dropped: ` (not spoken. ${instruction.reason})` }[instruction.status],
  }));
  const actions = events.map((event) => event.type === "tool_call"
    ? { at: event.at_s, tone: "tool", who: "tool", aside: true, text: `${event.name} ${JSON.stringify(event.arguments)}` }
    : { at: event.onset_s ?? event.at_s, tone: "provocation", who: "provoke", aside: true,
        text: event.kind + (event.onset_s == null ? " (missed)" : "") });
  return [...said, ...instructed, ...actions].sort((a, b) => a.at - b.at);
}

export function momentRow(moment, play) {
  return el(
    play ? "button" : "div",
    { className: `row ${moment.tone}${moment.aside ? " aside" : ""}`, onclick: play ? () => play(moment.at) : null },
    el("time", {}, Math.max(0, moment.at).toFixed(1)),
    el("span", { className: "who" }, moment.who),
    el("span", {}, moment.text),
  );
}
