/** The screen of a live call. */

import { byId, el } from "../shared/dom.js";
import { timeline } from "../shared/timeline.js";
import { momentRow, moments } from "../shared/transcript.js";
import { callPath, patiently } from "./api.js";
import { complain, say, showScreen } from "./screen.js";
import { offerSteering, showInstructions, withdrawSteering } from "./steering.js";

const TICK_MS = 100;
const WINDOW_S = 30;
const FOLLOWING_PX = 40;
const GONE = 404;

function hintFor({ log, isFlowing, microphone }, start) {
  if (log.end) return "The call is over. Scoring it…";
  if (microphone) return isFlowing ? "You are the agent. Greet the caller, or wait and it will begin." : "";
  if (!start) return "";
  const agent = `${start.agent} (${start.protocol})`;
  return isFlowing ? `Listening in on ${agent}.` : `Waiting for ${agent} to answer…`;
}

function goalRow(goal, index, goals) {
  const isOpen = index === goals.findIndex((each) => !each.done);
  const [tone, sign] = goal.done ? ["passed", "✓"] : isOpen ? ["open", "›"] : ["later", "·"];
  return el("div", { className: `row ${tone}` }, el("span", { className: "sign" }, sign), goal.do);
}

function showLog(log) {
  const transcript = byId("live-transcript");
  const isFollowing = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < FOLLOWING_PX;
  const rows = moments(log.view).map((moment) => momentRow(moment));
  transcript.replaceChildren(
    ...(rows.length ? rows : [el("p", { className: "empty" }, "Nothing has been said yet.")]),
  );
  if (isFollowing) transcript.scrollTop = transcript.scrollHeight;
  byId("live-goals").replaceChildren(...log.goals.map(goalRow));
  showInstructions(log);
}

function showMoment(call) {
  const { log } = call;
  byId("mic-meter").value = call.levels.heard;
  byId("speaker-meter").value = call.levels.played;
  byId("listen").hidden = call.sound?.context.state !== "suspended";
  byId("hang-up").disabled = !call.callId || Boolean(log.end);
  const { elements, showPlayhead } = timeline(log.view, Math.max(0, log.nowS - WINDOW_S + 2), WINDOW_S);
  showPlayhead(log.nowS);
  byId("live-timeline").replaceChildren(...elements);
}

function wireControls(call) {
  const isPlaying = Boolean(call.microphone);
  say("speaker-name", isPlaying ? "Caller" : "Call");
  byId("mic-level").hidden = byId("mute").hidden = !isPlaying;
  byId("mute").ariaPressed = "false";
  byId("mute").onclick = () => {
    call.isMuted = !call.isMuted;
    byId("mute").ariaPressed = `${call.isMuted}`;
  };
  byId("listen").onclick = () => call.sound.context.resume();
  byId("hang-up").onclick = () => call.hangUp().catch((error) => error.status === GONE || complain(error));
}

/** Shows the call until it is over, or `signal` aborts. */
export async function showLive(call, signal) {
  let start = null;
  let isStale = true;
  let hasAsked = false;

  // The goals are those of the call itself. What this page knows of the scenario may be out of date.
  async function learnOptions() {
    const learnt = await (await patiently(callPath(call.callId), signal)).json();
    if (signal.aborted || call.log.end) return;
    say("live-title", learnt.scenario);
    call.log.goalTexts = learnt.goals;
    offerSteering(call.callId, learnt);
    isStale = true;
  }

  function tick() {
    if (call.isFlowing && !hasAsked) {
      hasAsked = true;
      learnOptions().catch((error) => error.status === GONE || signal.aborted || complain(error));
    }
    say("live-hint", hintFor(call, start));
    showMoment(call);
    if (isStale) showLog(call.log);
    isStale = false;
  }

  function onEvent(event) {
    isStale = true;
    if (event.type === "call") start = event;
    if (event.type === "call" || event.type === "started")
      say("live-title", start?.scenario.name ?? event.scenario);
    if (event.type === "end") withdrawSteering();
    if (event.type === "transcript" && event.final && event.text)
      say("spoken", `${event.speaker}: ${event.text}`);
  }

  say("live-title", "Connecting…");
  withdrawSteering();
  wireControls(call);
  tick();
  showScreen("live");
  byId("live-title").focus();
  const timer = setInterval(tick, TICK_MS);
  await call.run(signal, onEvent).finally(() => clearInterval(timer));
}
