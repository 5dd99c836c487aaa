/** The controls with which a person steers the caller, and what came of each instruction. */

import { byId, el } from "../shared/dom.js";
import { callPath, post } from "./api.js";
import { say } from "./screen.js";

const SHOWN_INSTRUCTIONS = 5;
const TONES = {
  said: "passed",
  speaking: "caller",
  waiting: "unknown",
  "cut off": "invalid",
  "not said": "failed",
};
const MODES = {
  say: { action: "Say it", example: "Do you have soy milk?" },
  text: { action: "Send", example: "Ask if they have soy milk" },
};

const words = byId("words").elements;
const keypad = byId("keypad").elements;
let callId = null;

/** Tells whether the server took it. */
async function send(instruction) {
  say("steer-notice");
  const trigger = { when: byId("interrupt").checked ? "now" : "turn_end" };
  try {
    await post(`${callPath(callId)}/instructions`, { ...instruction, trigger });
    return true;
  } catch (error) {
    say("steer-notice", error.message);
    return false;
  }
}

/** The field is emptied at once, which leaves a second click nothing to send. A refusal puts the text back. */
const sending = (field, nameOf) => async (event) => {
  event.preventDefault();
  const text = field.value.trim();
  if (!text) return;
  field.value = "";
  if (!(await send({ [nameOf()]: text }))) field.value ||= text;
};

/** The second click of a double click is no second move. */
const moving = (instruction) => (event) => event.detail > 1 || send(instruction);

function showMode() {
  const { action, example } = MODES[words.kind.value];
  say("send", action);
  words.line.placeholder = example;
}

function factButton(fact) {
  return el("button", { type: "button", onclick: moving({ fact }) }, fact.replaceAll("_", " "));
}

export function offerSteering(id, { facts, takes_text }) {
  if (id !== callId) byId("words").reset();
  callId = id;
  words.kind.value = takes_text ? "text" : "say";
  byId("kinds").hidden = !takes_text;
  byId("as-typed").hidden = takes_text;
  byId("facts").replaceChildren(...facts.map(factButton));
  byId("fact-moves").hidden = !facts.length;
  byId("steering").disabled = false;
  showMode();
}

export function withdrawSteering() {
  byId("steering").disabled = true;
  say("steer-notice");
}

function instructionRow({ text, keys, fate, spoken, status, reason }) {
  const detail = status === "dropped" ? reason : fate === "said" && !keys && spoken !== text && spoken;
  return el(
    "div",
    { className: "row" },
    el("span", { className: `pill ${TONES[fate]}` }, fate),
    el("span", {}, text, detail && el("small", {}, detail)),
  );
}

export function showInstructions(log) {
  byId("instructions").replaceChildren(
    ...log.peoplesInstructions.slice(-SHOWN_INSTRUCTIONS).map(instructionRow),
  );
}

byId("words").onsubmit = sending(words.line, () => words.kind.value);
byId("words").onchange = showMode;
byId("keypad").onsubmit = sending(keypad.keys, () => "keys");
byId("next-goal").onclick = moving({ move: "next_goal" });
byId("repeat").onclick = moving({ move: "repeat" });
