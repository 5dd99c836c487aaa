/** The form that starts a call. */

import { byId } from "../shared/dom.js";
import { describedAgent, loadProtocols, showAgentFields } from "./agent-form.js";
import { post } from "./api.js";
import { restoreForm } from "./form-memory.js";
import { chosenScenario, loadScenarios } from "./scenarios.js";
import { complain, say } from "./screen.js";
import { INSECURE, openMicrophone } from "./sound.js";
import { onStatus } from "./status.js";

const fields = byId("setup").elements;
const button = byId("start");
let loadedFrom = null;
let isReady = false;
let isStarting = false;

function gate() {
  button.disabled = !isReady || isStarting;
}

async function load(status) {
  await loadProtocols(status);
  if (!status.actor) return;
  const chosen = fields.voice.value;
  const voices = status.voices.map((voice) => new Option(voice, voice, false, voice === chosen));
  fields.voice.replaceChildren(new Option("As written", ""), ...voices);
  await loadScenarios();
}

async function follow(phase, status) {
  const source = status && `${status.instance} ${status.actor}`;
  try {
    if (status && source !== loadedFrom) {
      await load(status);
      loadedFrom = source;
    }
    isReady = phase === "ready";
  } catch {
    isReady = false; // The next poll tries again, and says if the server is gone.
  }
  gate();
}

async function start({ dialled, answered }) {
  const voice = fields.voice.value || null;
  if (fields.mode.value === "dial") {
    const agent = describedAgent();
    const scenario = await chosenScenario(voice, null);
    if (scenario) dialled((await post("v1/calls", { scenario, voice, ...agent })).call_id);
    return;
  }
  const scenario = await chosenScenario(voice, "native");
  if (!scenario) return;
  button.textContent = "Waiting for the microphone…";
  answered({ scenario, voice }, await openMicrophone());
}

/** A call begins with `dialled(callId)`, or with `answered(choice, microphone)` if the person plays the agent. */
export function onStart(handlers) {
  byId("setup").onsubmit = async (event) => {
    event.preventDefault();
    const label = button.textContent;
    say("start-notice");
    say("notice");
    isStarting = true;
    gate();
    await start(handlers).catch((error) => complain(error, "start-notice"));
    isStarting = false;
    button.textContent = label;
    gate();
  };
}

restoreForm();
showAgentFields();
say("insecure", isSecureContext ? "" : INSECURE);
onStatus(follow);
