/** Keeps the call's set-up for as long as the tab lasts. No token, key or header is stored. */

import { byId } from "../shared/dom.js";
import { say } from "./screen.js";

const KEY = "setup";
const KEPT = [
  "mode",
  "protocol",
  "voice",
  "sample_rate",
  "agent_sample_rate",
  "agent_voice",
  "agent_instructions",
];
const PASSWORD = /^(\w+:(?:\/\/)?[^:/?#@]*):[^/?#]*@/;
const CREDENTIAL = /([?&;][^=&;]*(?:auth|key|token|secret|pass|sig|cookie|credential|jwt)[^=&;]*=)[^&;]+/gi;

const fields = byId("setup").elements;

function remember() {
  const address = fields.agent.value.trim();
  const agent = address.replace(PASSWORD, "$1:@").replace(CREDENTIAL, "$1");
  const values = { ...Object.fromEntries(KEPT.map((name) => [name, fields[name].value])), agent };
  sessionStorage.setItem(KEY, JSON.stringify({ values, lacksKey: agent !== address }));
}

export function restoreForm() {
  const { values = {}, lacksKey } = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  for (const [name, value] of Object.entries(values)) {
    // The server's own choices come later.
    if (value && fields[name] instanceof HTMLSelectElement) fields[name].append(new Option(value, value));
    fields[name].value = value;
  }
  say("lacks-key", lacksKey ? "The key in this address was not stored. Put it in again." : "");
  fields.agent.addEventListener("input", () => say("lacks-key"));
  byId("setup").addEventListener("input", remember);
}
