/** This browser's edit of each scenario: `{text, base}`, where `base` is the server's text that it began from. */

const PREFIX = "draft ";

/** Those that the storage had no room for. They last until the page is reloaded. */
const unstored = new Map();

export const draftOf = (name) => unstored.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name));

export const isStored = (name) => !unstored.has(name);

export function draftedNames() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return [...keys.map((key) => key.slice(PREFIX.length)), ...unstored.keys()];
}

export function keepDraft(name, draft) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(draft));
    unstored.delete(name);
  } catch {
    unstored.set(name, draft);
  }
}

export function discardDraft(name) {
  localStorage.removeItem(PREFIX + name);
  unstored.delete(name);
}
