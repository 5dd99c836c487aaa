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
 * speak of an order. `others` hold the words in their reason or their transcript.
 */
export function search(calls, query) {
  const phrase = plain(query);
  const terms = (query.match(/seed\W+\d+|\S+/gi) ?? [])
    .map((raw) => ({ raw: raw.toLowerCase(), words: plain(raw) }))
    .filter(({ words }) => words.trim());
  if (!terms.length) return { best: query.trim() ? [] : calls, others: [] };
  const unlabelled = (call) => terms.filter((term) => !isLabel(call, term)).map(({ words }) => words.trim());
  const ways = [
    (call) => phrase.includes("#") && call.name === phrase,
    (call) => terms.every((term) => isLabel(call, term)),
    (call) => terms.every((term) => isLabel(call, term) || beginsLabel(call, term)),
    (call) => holds(call.text, phrase),
    (call) => unlabelled(call).length && holds(call.text, ` ${unlabelled(call).join(" ")} `),
    (call) => unlabelled(call).length && unlabelled(call).every((words) => holds(call.text, ` ${words} `)),
  ];
  const found = ways.map((way) => calls.filter(way));
  const best = found.find((each) => each.length) ?? [];
  const spoken = new Set(found.slice(3, 5).flat());
  for (const call of best) spoken.delete(call);
  return { best, others: [...spoken] };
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
