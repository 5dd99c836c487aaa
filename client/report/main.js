import { callView } from "../shared/call-view.js";
import { byId, el } from "../shared/dom.js";
import { callAddress, listAddress, readAddress } from "./address.js";
import { CallList } from "./call-list.js";
import { StoredCalls } from "./stored-calls.js";

const stored = new StoredCalls();
const list = new CallList(stored);
const box = byId("filter");
const noSuchCall = el("p", { className: "card notice invalid", role: "alert", hidden: true });
/** The scroll position and the focus that each list had when it was left. */
const places = new Map();
let shownHash = null;
let lastFilter = {};

function route(play = false) {
  if (location.hash === shownHash && !play) return;
  if (byId("call").hidden) places.set(listAddress(lastFilter), [scrollY, document.activeElement]);
  shownHash = location.hash;
  const { anchor, at, filter } = readAddress();
  const isCall = stored.has(anchor);
  const section = anchor && !isCall && byId(anchor);
  noSuchCall.hidden = !anchor || isCall || Boolean(section);
  noSuchCall.textContent = `This report has no call “${anchor}”. The link may be for another run's report.`;
  byId("call").hidden = !isCall;
  byId("calls").hidden = isCall;
  byId("overview").hidden = isCall || Boolean(filter.q.trim() || filter.only);
  if (isCall) showCall(anchor, at === null ? null : { at, play });
  else showList(filter, section);
}

function showCall(anchor, cue) {
  const [view, options] = stored.open(anchor);
  const actions = list
    .neighbours(anchor)
    .map((other, index) => other && el("a", { href: callAddress(other) }, ["Previous", "Next"][index]));
  byId("call").replaceChildren(
    ...callView(view, { ...options, actions, cue, back: listAddress(lastFilter) }),
  );
  scrollTo(0, 0);
  // On the waveform, the space bar pauses what has just begun to play.
  const focus = (cue?.play && byId("call").querySelector(".waves")) || byId("call").querySelector("h1");
  focus.focus({ preventScroll: true });
}

function showList(filter, section) {
  lastFilter = filter;
  byId("call").replaceChildren();
  if (box.value !== filter.q) box.value = filter.q;
  list.show(filter);
  const [top, focused] = (noSuchCall.hidden && places.get(listAddress(filter))) || [0, null];
  if (section) section.scrollIntoView();
  else scrollTo(0, top);
  if (document.activeElement !== box) focused?.focus({ preventScroll: true });
}

box.oninput = () => {
  const { only } = readAddress().filter;
  const address = listAddress({ q: box.value, only });
  // One search is one step of the history, however many keys it took.
  if (readAddress().filter.q) history.replaceState(null, "", address);
  else location.hash = address;
  route();
};

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-play]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = link.hash;
  route(true);
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.focus();
});

for (const link of document.querySelectorAll("a[data-play]")) link.href += `?t=${link.dataset.play}`;
byId("overview").before(noSuchCall);
box.hidden = false;
history.scrollRestoration = "manual";
addEventListener("hashchange", () => route());
route();
