const SHORTEST_ID_PART = 5;

/** Words between spaces, without case, accents or punctuation. `#17` stays one word. */
export function plain(text) {
  const bare = text
    .normalize("NFKD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase();
  return ` ${(bare.match(/#\p{N}+|[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;
}

/**
 * Finds calls, each of which has `name`, `labels` and `text` in `plain` form, and `ids`.
 * `best` match in the most exact way that any call does, so that "failed order" is not drowned in calls that
 * speak of an order. `others` hold the words in their reason or their transcript, as `best` do if `byWords`.
 */
export function search(calls, query) {
  const phrase = plain(query);
  const terms = (query.match(/seed\W+\d+|\S+/gi) ?? [])
    .map((raw) => ({ raw: raw.toLowerCase(), words: plain(raw) }))
    .filter(({ words }) => words.trim());
  if (!terms.length) return { best: [], others: [] };
  const unlabelled = (call) => terms.filter((term) => !isLabel(call, term)).map(({ words }) => words.trim());
  const byLabel = [
    (call) => phrase.includes("#") && call.name === phrase,
    (call) => terms.every((term) => isLabel(call, term)),
    (call) => terms.every((term) => isLabel(call, term) || beginsLabel(call, term)),
  ];
  const byText = [
    (call) => holds(call.text, phrase),
    (call) => unlabelled(call).length && holds(call.text, ` ${unlabelled(call).join(" ")} `),
    (call) => unlabelled(call).length && unlabelled(call).every((words) => holds(call.text, ` ${words} `)),
  ];
  const found = [...byLabel, ...byText].map((way) => calls.filter(way));
  const best = found.find((each) => each.length) ?? [];
  const others = new Set(found.slice(byLabel.length, -1).flat());
  for (const call of best) others.delete(call);
  return { best, others: [...others], byWords: found.indexOf(best) >= byLabel.length };
}

/** The last word may be half typed, unless it is a number. */
export function holds(text, phrase) {
  return text.includes(/\d $/.test(phrase) ? phrase : phrase.trimEnd());
}

function isLabel(call, { raw, words }) {
  return call.labels.includes(words) || call.ids.some((id) => raw.includes(id));
}

function beginsLabel(call, { raw, words }) {
  const isPartOfId = raw.length >= SHORTEST_ID_PART && call.ids.some((id) => id.includes(raw));
  return isPartOfId || holds(call.labels, words);
}
