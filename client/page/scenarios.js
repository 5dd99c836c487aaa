/** The scenario menu: the server's scenarios, and this browser's edits of each. */

import { byId, el } from "../shared/dom.js";
import { get, post } from "./api.js";
import { discardDraft, draftedNames, draftOf, isStored, keepDraft } from "./drafts.js";
import { editorText, onEdit, setEditorText, showMistakes } from "./editor.js";
import { ask, say } from "./screen.js";

const CHOSEN = "scenario";

const { scenario: menu, variant } = byId("setup").elements;
let offered = new Map();

function noteOn(name, draft) {
  if (!isStored(name)) return "This browser has no room to keep your edit. Download it.";
  const isOutdated = offered.size && draft.base !== offered.get(name);
  return `Your edit is kept in this browser.${isOutdated ? " The server's own has changed or gone since." : ""}`;
}

function showMenu() {
  const names = [...new Set([...offered.keys(), ...draftedNames()])];
  const chosen = sessionStorage.getItem(CHOSEN);
  const option = (name) =>
    new Option(draftOf(name) ? `${name} (edited)` : name, name, false, name === chosen);
  menu.replaceChildren(...names.map(option));
  const draft = draftOf(menu.value);
  say("draft-note", draft ? noteOn(menu.value, draft) : "");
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
  if (text === offered.get(name)) discardDraft(name);
  else keepDraft(name, { base: offered.get(name), ...draftOf(name), text });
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
 * one. It gives nothing, and shows why, if it cannot be played as it is.
 */
export async function chosenScenario(voice, protocol) {
  showMistakes();
  await loadScenarios();
  const source = draftOf(menu.value) ? { yaml: editorText() } : { name: menu.value };
  const wanted = { ...source, variant: variant.value || null, voice, protocol };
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
  discardDraft(name);
  showVariants([]);
  show();
};

byId("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([editorText()], { type: "application/yaml" }));
  el("a", { href, download: `${menu.value.replace(/[^\p{L}\p{N}_.-]+/gu, "-")}.yaml` }).click();
  URL.revokeObjectURL(href);
};

show();
