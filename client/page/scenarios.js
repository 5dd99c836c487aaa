/** The scenario menu: the server's scenarios, and this browser's edits of each. */

import { byId, el } from "../shared/dom.js";
import { get, post } from "./api.js";
import { editorText, onEdit, setEditorText, showMistakes } from "./editor.js";
import { ask, say } from "./screen.js";

const DRAFT = "draft ";
const CHOSEN = "scenario";

const { scenario: menu, variant } = byId("setup").elements;
let offered = new Map();

/** `{text, base}`, where `base` is the server's text that the edit began from. */
const draftOf = (name) => JSON.parse(localStorage.getItem(DRAFT + name));

function showMenu() {
  const drafted = Object.keys(localStorage).filter((key) => key.startsWith(DRAFT));
  const names = [...new Set([...offered.keys(), ...drafted.map((key) => key.slice(DRAFT.length))])];
  const chosen = sessionStorage.getItem(CHOSEN);
  const option = (name) =>
    new Option(draftOf(name) ? `${name} (edited)` : name, name, false, name === chosen);
  menu.replaceChildren(...names.map(option));
  const draft = draftOf(menu.value);
  const isOutdated = draft && offered.size && draft.base !== offered.get(menu.value);
  const note = isOutdated ? "The server's own has changed or gone since." : "";
  say("draft-note", draft ? `Your edit is kept in this browser. ${note}` : "");
  byId("discard").hidden = !draft;
  byId("yaml").disabled = byId("download").disabled = !names.length;
}

function show() {
  showMenu();
  setEditorText(draftOf(menu.value)?.text ?? offered.get(menu.value) ?? "");
}

function keepEdit() {
  const [name, text] = [menu.value, editorText()];
  sessionStorage.setItem(CHOSEN, name);
  if (text === offered.get(name)) localStorage.removeItem(DRAFT + name);
  else
    localStorage.setItem(DRAFT + name, JSON.stringify({ base: offered.get(name), ...draftOf(name), text }));
  showMenu();
}

function showVariants(names) {
  const chosen = variant.value;
  variant.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  byId("variants").hidden = names.length < 2;
}

export async function loadScenarios() {
  const texts = Object.entries(await get("v1/scenarios"));
  // A text area gives back only \n.
  offered = new Map(texts.map(([name, text]) => [name, text.replace(/\r\n?/g, "\n")]));
  show();
}

/**
 * What to start a call with: the name of one of the server's, which alone may use its files, or an edited
 * one. It gives nothing, and shows why, if the edited one cannot be played as it is.
 */
export async function chosenScenario(voice, protocol) {
  showMistakes();
  await loadScenarios();
  if (!draftOf(menu.value)) return menu.value;
  const wanted = { yaml: editorText(), variant: variant.value || null, voice, protocol };
  try {
    const { variants, scenario } = await post("v1/scenarios/prepare", wanted);
    showVariants(variants);
    if (variants.length < 2 || variants.includes(wanted.variant)) return scenario;
    variant.focus();
  } catch (error) {
    if (error.status !== 422) throw error;
    showMistakes(error);
  }
}

onEdit(keepEdit);
addEventListener("storage", show);

menu.onchange = () => {
  sessionStorage.setItem(CHOSEN, menu.value);
  showVariants([]);
  show();
};

byId("discard").onclick = async () => {
  const name = menu.value;
  if (!(await ask(`Discard your edit of "${name}"?`, "This cannot be undone.", "Discard"))) return;
  localStorage.removeItem(DRAFT + name);
  showVariants([]);
  show();
};

byId("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([editorText()], { type: "application/yaml" }));
  el("a", { href, download: `${menu.value.replace(/[^\p{L}\p{N}_.-]+/gu, "-")}.yaml` }).click();
  URL.revokeObjectURL(href);
};

show();
