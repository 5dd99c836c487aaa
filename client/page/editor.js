/** The scenario's text, with line numbers and its mistakes. */

import { byId, el } from "../shared/dom.js";

const area = byId("yaml");
const gutter = byId("line-numbers");
let mistakenLines = new Set();

function number() {
  const lines = area.value.split("\n");
  const row = (_, index) =>
    el("div", { className: mistakenLines.has(index + 1) ? "wrong" : "" }, `${index + 1}`);
  gutter.replaceChildren(...lines.map(row));
  gutter.scrollTop = area.scrollTop;
}

/** Both count from 1, and a column counts whole characters. */
function putCaret({ line, column }) {
  const lines = area.value.split("\n");
  const before = [...(lines[line - 1] ?? "")].slice(0, column - 1).join("");
  const offset = [...lines.slice(0, line - 1), before].join("\n").length;
  area.setSelectionRange(offset, offset);
  area.focus();
  area.scrollTop =
    (line - 0.5) * Number.parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 2;
}

function mistakeRow(mistake) {
  const properties = { type: "button", className: "row failed", onclick: () => putCaret(mistake) };
  return el("button", properties, `Line ${mistake.line}: ${mistake.text}`);
}

/** Shows why the server refused the scenario, or with no `refusal` clears that. */
export function showMistakes({ mistakes = [], message = "" } = {}) {
  mistakenLines = new Set(mistakes.map((mistake) => mistake.line));
  byId("mistake").replaceChildren(...(mistakes.length ? mistakes.map(mistakeRow) : [message]));
  byId("mistake").hidden = !message;
  area.ariaInvalid = `${Boolean(message)}`;
  if (message) byId("mistake").scrollIntoView({ block: "nearest" });
  if (mistakes.length) putCaret(mistakes[0]);
  number();
}

export const editorText = () => area.value;

export function setEditorText(text) {
  if (area.value === text) return;
  area.value = text;
  area.setSelectionRange(0, 0);
  area.scrollTop = 0;
  showMistakes();
}

export const onEdit = (listener) => area.addEventListener("input", listener);

onEdit(() => {
  mistakenLines.clear();
  number();
});
area.onscroll = () => {
  gutter.scrollTop = area.scrollTop;
};
