import { byId, el } from "../shared/dom.js";
import { callAddress, listAddress } from "./address.js";
import { holds, plain, search } from "./search.js";

/** The table of calls, and its filter. */
export class CallList {
  #stored;
  #rows = [...byId("calls").querySelectorAll("tbody tr")];
  #status = byId("calls").querySelector("[role=status]");
  #groups = new Map();
  #index;

  constructor(stored) {
    this.#stored = stored;
    for (const link of document.querySelectorAll("a[data-only]")) {
      this.#groups.set(link.dataset.only, link.dataset.rows);
      link.href = listAddress({ only: link.dataset.only });
    }
  }

  /** The calls before and after this one, among those that the filter shows. */
  neighbours(anchor) {
    const shown = this.#rows.filter((row) => !row.hidden).map((row) => row.dataset.anchor);
    const place = shown.indexOf(anchor);
    return place < 0 ? [] : [shown[place - 1], shown[place + 1]];
  }

  show(filter) {
    const { only, all } = filter;
    const q = filter.q.trim();
    const members = new Set(this.#groups.get(only)?.split(" ").map(Number));
    const inGroup = (_, place) => !only || members.has(place);
    const { best, others, byWords } = q
      ? search(this.#calls().filter(inGroup), q)
      : { best: this.#rows.filter(inGroup).map((row) => ({ row })), others: [] };
    const added = all ? others : [];
    const shown = new Set([...best, ...added].map((call) => call.row));
    const quoted = new Map([...(byWords ? best : []), ...added].map((call) => [call.row, call.lines]));
    const phrase = plain(q);
    for (const row of this.#rows) {
      if (row.hidden === shown.has(row)) row.hidden = !row.hidden;
      this.#quote(
        row,
        quoted.get(row)?.find((line) => holds(line.plain, phrase)),
      );
    }
    byId("calls").querySelector("table").hidden = !shown.size;
    this.#status.replaceChildren(
      ...(q || only ? this.#account(filter, shown.size, all ? 0 : others.length) : []),
    );
  }

  #account(filter, count, others) {
    const wanted = [filter.only, filter.q.trim()].filter(Boolean).map((each) => `“${each}”`);
    const found = count ? `${count} of ${this.#rows.length} calls` : "No call";
    const link = (to, text) => [" ", el("a", { href: listAddress(to) }, text)];
    return [
      `${found} ${count > 1 ? "match" : "matches"} ${wanted.join(" and ")}.`,
      ...(others
        ? link({ ...filter, all: true }, `Add ${others} with these words in the reason or transcript`)
        : []),
      ...link({}, "Clear the filter"),
    ];
  }

  #quote(row, line) {
    row.querySelector(".quote")?.remove();
    if (!line) return;
    const link = el(
      "a",
      { className: "quote", href: callAddress(row.dataset.anchor, line.at) },
      `“${line.text}”`,
    );
    link.dataset.play = "";
    row.querySelector(".why").append(link);
  }

  /** Built at the first search, so that a large report opens without it. */
  #calls() {
    this.#index ??= this.#rows.map((row) => {
      const { anchor, labels, ids } = row.dataset;
      const name = row.querySelector("a").textContent;
      const lines = this.#stored.lines(anchor).map((line) => ({ ...line, plain: plain(line.text) }));
      const spoken = lines.map((line) => line.plain.slice(1)).join("");
      return {
        row,
        lines,
        name: plain(name),
        labels: plain(`${name} ${labels}`),
        ids: ids.toLowerCase().split(" "),
        text: `${plain(`${row.querySelector(".why").textContent} ${row.dataset.causes}`)}| ${spoken}`,
      };
    });
    return this.#index;
  }
}
