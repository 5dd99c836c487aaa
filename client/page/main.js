/** Shows the screen that the address names. */

import { byId } from "../shared/dom.js";
import { patiently } from "./api.js";
import { Connection, ConnectionLost } from "./connection.js";
import { keepListsFresh } from "./lists.js";
import { showLive } from "./live.js";
import { showPast } from "./past.js";
import { ask, complain, say, showScreen, withdrawQuestion } from "./screen.js";
import { onStart } from "./setup.js";
import { keepPolling, onStatus, refreshStatus } from "./status.js";
import { onUnlock, tryToken } from "./unlock.js";

const PLAYING = "#call";
const LOST = "The connection to the server was lost. What had been recorded is kept on the server.";
const NOT_CONNECTED =
  "The call's WebSocket could not be opened. The server may be full, or a proxy in the way.";

let shown = new AbortController();
/** The call in which the person plays the agent. Leaving the screen ends it. */
let played = null;

const isPlaying = () => played && !played.log.end;

/** Ends whatever is shown, and gives the signal that will end the next. */
function nextScreen() {
  shown.abort();
  shown = new AbortController();
  played = null;
  withdrawQuestion();
  return shown.signal;
}

/** Goes on in place of the present address, so that Back does not return to it. */
function redirect(hash, notice = "", whyMissing = "") {
  history.replaceState(null, "", hash);
  return route(notice, whyMissing);
}

async function follow(call, signal) {
  const trouble = await showLive(call, signal).catch((error) => error);
  if (signal.aborted) return;
  if (!trouble) return redirect(`#past/${call.callId}`, "", call.log.end?.reason);
  if (!(trouble instanceof ConnectionLost)) return redirect("#", trouble.message);
  if (!call.isFlowing) return redirect("#", NOT_CONNECTED);
  // A call that was only watched may well go on.
  return call.microphone ? redirect(`#past/${call.callId}`, LOST) : route();
}

/** A socket cannot tell a wrong token from a lost connection, so a request goes first. */
async function watch(callId, signal) {
  const status = await (await patiently("v1/status", signal)).json();
  return status.actor ? follow(new Connection({ callId }), signal) : redirect(`#past/${callId}`);
}

/** `whyMissing` explains a call that has just ended and left no result, as on a full disk. */
async function route(notice = "", whyMissing = "") {
  const signal = nextScreen();
  const [screen, argument = ""] = location.hash.slice(1).split(/[/=](.*)/);
  say("notice", notice);
  try {
    if (screen === "past" && argument) return await showPast(argument, signal);
    if (screen === "live" && argument) return await watch(argument, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) return refreshStatus();
    complain(whyMissing ? new Error(whyMissing) : error);
  }
  if (location.hash) history.replaceState(null, "", "#");
  if (screen === "token") await tryToken(`#token=${argument}`);
  showScreen("home");
  await refreshStatus();
}

async function navigate() {
  if (!isPlaying()) return route();
  const wanted = location.hash || "#";
  history.pushState(null, "", PLAYING);
  const consequence = "That ends it, with no verdict. To get one, stay and press Hang up.";
  if (await ask("Leave this call?", consequence, "Leave the call")) redirect(wanted);
}

function followLock(phase) {
  const isLocked = !byId("locked").hidden;
  if (phase === "locked" && !isLocked) {
    nextScreen();
    showScreen("locked");
    byId("unlock").token.focus();
  } else if (isLocked && phase !== "locked" && phase !== "offline") {
    byId("locked").hidden = true;
    route();
  }
}

onStart({
  dialled(callId) {
    location.hash = `live/${callId}`;
  },
  answered(choice, microphone) {
    const signal = nextScreen();
    history.pushState(null, "", PLAYING);
    played = new Connection({ choice, microphone });
    follow(played, signal);
  },
});
onStatus(followLock);
onUnlock(refreshStatus);
keepListsFresh();
addEventListener("hashchange", navigate);
addEventListener("beforeunload", (event) => isPlaying() && event.preventDefault());
route();
refreshStatus().finally(keepPolling);
