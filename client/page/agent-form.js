/** The fields that describe an agent to dial. Each protocol shows those that it takes. */

import { byId } from "../shared/dom.js";
import { get } from "./api.js";
import { say } from "./screen.js";

const TOKEN_FORMS = { livekit: "KEY:SECRET", sip: "USER:PASSWORD" };

const fields = byId("setup").elements;
let offers = {};
let allowedHosts = null;

/** The chosen protocol, or those that the address may be for. The server has the last word. */
function possibleProtocols() {
  if (fields.protocol.value) return [fields.protocol.value];
  const scheme = fields.agent.value.trim().split(":")[0].toLowerCase();
  const possible = Object.keys(offers).filter((name) => offers[name].schemes.includes(scheme));
  return possible.length && !possible.includes("native") ? possible : ["native"];
}

export function showAgentFields() {
  const isDialling = fields.mode.value === "dial";
  byId("dialling").hidden = byId("dialling").disabled = !isDialling;
  const names = possibleProtocols().filter((name) => name in offers);
  for (const label of document.querySelectorAll("[data-setting]")) {
    const isTaken = names.some((name) => offers[name].settings.includes(label.dataset.setting));
    label.hidden = label.control.disabled = !isTaken;
  }
  const offer = names.length === 1 ? offers[names[0]] : {};
  const firstHost = allowedHosts?.find((host) => !host.includes("/"));
  fields.agent.placeholder = offer.example || `ws://${firstHost ?? "localhost:8765"}`;
  fields.token.placeholder = TOKEN_FORMS[names.join()] ?? "";
  fields.parameters.placeholder = (offer.parameters ?? ["NAME"]).map((name) => `${name}=…`).join("\n");
  say("billed", offer.is_billed ? "Such a call may cost money, or reach a person." : "");
}

export async function loadProtocols(status) {
  offers = await get("v1/protocols");
  allowedHosts = status.agents;
  const chosen = fields.protocol.value;
  const options = Object.keys(offers).map((name) => new Option(name, name, false, name === chosen));
  fields.protocol.replaceChildren(new Option("From the address", ""), ...options);
  say("allowed", allowedHosts ? `This server may dial ${allowedHosts.join(", ") || "no host yet"}.` : "");
  showAgentFields();
}

/** A mistake's text is left out of the message, as it may be a secret. */
function pairs(field, separator) {
  const lines = field.value.split("\n").filter((line) => line.trim());
  const entries = lines.map((line, index) => {
    const at = line.indexOf(separator);
    if (at < 1) throw new Error(`Write line ${index + 1} of the ${field.name} as NAME${separator}VALUE.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
  return Object.fromEntries(entries);
}

function session(field) {
  try {
    return JSON.parse(field.value);
  } catch {
    throw new Error('Write the session as a JSON object, such as {"temperature": 0.8}.');
  }
}

const READERS = {
  headers: (field) => pairs(field, ":"),
  parameters: (field) => pairs(field, "="),
  agent_session: session,
  agent_greets: (field) => field.checked,
};

/** The fields that are shown and filled in, as `POST /v1/calls` names them. */
export function describedAgent() {
  const given = [...byId("dialling").elements].filter((field) => !field.disabled && field.value.trim());
  return Object.fromEntries(
    given.map((field) => [field.name, READERS[field.name]?.(field) ?? field.value.trim()]),
  );
}

byId("setup").addEventListener("input", showAgentFields);
