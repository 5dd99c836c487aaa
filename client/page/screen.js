/** What every screen shares: showing one, a notice, and a question. */

import { byId } from "../shared/dom.js";

export function showScreen(name) {
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== name;
}

/** Shows the element with this text, or hides it. A screen reader hears of the same text only once. */
export function say(id, text = "") {
  const element = byId(id);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

/** A missing token needs no notice, since the next poll asks for it. */
export function complain(error, id = "notice") {
  say(id, error.status === 401 ? "" : error.message);
  byId(id).scrollIntoView({ block: "nearest" });
}

/** Whether the person agrees to `action`. The browser's own `confirm` would stop a call's audio. */
export function ask(question, consequence, action) {
  const dialog = byId("question");
  say("question-title", question);
  say("question-text", consequence);
  say("question-yes", action);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

export const withdrawQuestion = () => byId("question").close();
