/** Follows the server's state, and shows it. */

import { byId } from "../shared/dom.js";
import { get } from "./api.js";
import { say } from "./screen.js";

const POLL_MS = 2000;
const PHASES = {
  ready: ["passed", "ready", ""],
  full: ["invalid", "full", "The server is full. A call can start as soon as another ends."],
  loading: ["invalid", "loading", "The server is loading its models. Its first start downloads them."],
  no_director: [
    "invalid",
    "no director",
    "The server waits for its director, which runs as another process.",
  ],
  broken: ["failed", "broken", "The actor has failed. Restart the server."],
  draining: ["invalid", "shutting down", "The server is shutting down, and takes no more calls."],
  offline: ["failed", "offline", "The server cannot be reached. Trying again…"],
  locked: ["invalid", "locked", ""],
};

const listeners = [];
let asked = 0;

/** `listener(phase, status)` follows each poll. There is no status if the server gave none. */
export const onStatus = (listener) => listeners.push(listener);

export async function refreshStatus() {
  const turn = ++asked;
  const [phase, status] = await get("v1/status").then(
    (given) => [
      given.phase === "ready" && !given.free_places && !given.replica ? "full" : given.phase,
      given,
    ],
    (error) => [error.status === 401 ? "locked" : "offline"],
  );
  if (turn !== asked) return;
  const [tone, label, explanation] = PHASES[phase];
  byId("phase").className = `pill ${tone}`;
  say("phase", label);
  byId("server-notice").className = `notice ${tone}`;
  // The lack of room matters only to somebody who is about to start a call.
  say("server-notice", phase === "full" && byId("home").hidden ? "" : explanation);
  await Promise.all(listeners.map((listener) => listener(phase, status)));
}

export function keepPolling() {
  setTimeout(() => refreshStatus().finally(keepPolling), POLL_MS);
}
