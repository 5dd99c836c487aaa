/** The home screen's lists of live and past calls. */

import { byId, el } from "../shared/dom.js";
import { get } from "./api.js";
import { deleteCall } from "./past.js";
import { onStatus, refreshStatus } from "./status.js";

const PAGE_SIZE = 100;

let pages = 1;

/** Leaves the list alone unless it changed, so that the keyboard's focus survives a poll. */
function fill(id, rows, whenEmpty) {
  const list = el("div", {}, rows.length ? rows : el("p", { className: "empty" }, whenEmpty));
  if (list.innerHTML !== byId(id).innerHTML) byId(id).replaceChildren(...list.childNodes);
}

function liveRow(call) {
  return el(
    "a",
    { className: "row", href: `#live/${call.call_id}` },
    el("span", { className: "pill caller" }, "live"),
    el("span", {}, call.scenario, el("small", {}, `${call.goals_done} of ${call.goals} goals`)),
  );
}

function pastRow(call) {
  const when = new Date(call.started_at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  const link = el(
    "a",
    { className: "row", href: `#past/${call.call_id}`, title: call.reason },
    el("span", { className: `pill ${call.outcome}` }, call.outcome),
    el("span", {}, call.scenario, el("small", {}, when)),
  );
  const onclick = async () => (await deleteCall(call.call_id, call.scenario)) && refreshStatus();
  const ariaLabel = `Delete ${call.scenario} of ${when}`;
  return el(
    "div",
    { className: "listed" },
    link,
    el("button", { className: "quiet", ariaLabel, onclick }, "Delete"),
  );
}

async function pastCalls() {
  const calls = await get("v1/results");
  for (let page = 1; page < pages && calls.length === page * PAGE_SIZE; page++) {
    calls.push(...(await get(`v1/results?before=${calls.at(-1).call_id}`)));
  }
  return calls;
}

async function refresh(status) {
  const [live, past] = await Promise.all([status.actor ? get("v1/calls") : [], pastCalls()]);
  fill("live-calls", live.map(liveRow), "No calls in progress.");
  fill("past-calls", past.map(pastRow), "None yet.");
  byId("older").hidden = past.length < pages * PAGE_SIZE;
}

export function keepListsFresh() {
  // After a failure the next poll tries again, and says if the server is gone.
  onStatus((_, status) => status && !byId("home").hidden && refresh(status).catch(() => {}));
  byId("older").onclick = () => {
    pages++;
    refreshStatus();
  };
}
