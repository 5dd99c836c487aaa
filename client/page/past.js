/** The screen of a past call, and deleting one. */

import { callView } from "../shared/call-view.js";
import { byId, card, el } from "../shared/dom.js";
import { patiently, request, resultPath } from "./api.js";
import { ask, complain, showScreen } from "./screen.js";

const GONE = 404;

/** Asks first, and tells whether the call is gone. */
export async function deleteCall(callId, scenario) {
  const consequence = "Its recording, transcript and verdict are removed from the server for good.";
  if (!(await ask(`Delete this call of "${scenario}"?`, consequence, "Delete"))) return false;
  try {
    await request(resultPath(callId), { method: "DELETE" });
  } catch (error) {
    if (error.status === GONE) return true;
    complain(error);
    return false;
  }
  return true;
}

/** An <audio> cannot send the token, so the recording is fetched whole. */
async function recordingOf(callId, signal) {
  try {
    const response = await patiently(`${resultPath(callId)}/call.wav`, signal);
    const url = URL.createObjectURL(await response.blob());
    signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    return url;
  } catch (error) {
    if (error.status !== GONE) throw error;
    return null;
  }
}

export async function showPast(callId, signal) {
  const screen = byId("past");
  signal.addEventListener("abort", () => screen.replaceChildren());
  screen.replaceChildren(
    card("", el("p", { className: "empty", role: "status" }, "Fetching the call and its verdict…")),
  );
  showScreen("past");
  const view = await (await patiently(resultPath(callId), signal)).json();
  const audio = await recordingOf(callId, signal);
  const onclick = async () => (await deleteCall(callId, view.result.scenario)) && location.replace("#");
  const actions = [el("button", { className: "quiet", onclick }, "Delete")];
  if (!signal.aborted) screen.replaceChildren(...callView({ ...view, audio }, { actions }));
}
