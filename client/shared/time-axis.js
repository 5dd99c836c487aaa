import { el } from "./dom.js";

const TICK_STEPS_S = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800];

/** At most about `most` labels, at round times. */
export function ticks(from, seconds, most) {
  const step = TICK_STEPS_S.find((candidate) => seconds / candidate <= most) ?? 3600;
  const labels = [];
  for (let at = Math.ceil(from / step) * step; at < from + seconds - 0.6 * step; at += step) {
    const left = `${(100 * (at - from)) / seconds}%`;
    labels.push(el("span", { className: "tick", style: { left } }, `${at} s`));
  }
  return labels;
}

/** Where both sides speak at once. */
export function overlaps({ caller, agent }) {
  return caller
    .flatMap(([a, b]) => agent.map(([c, d]) => [Math.max(a, c), Math.min(b, d)]))
    .filter(([start, end]) => end > start);
}

/** Moves each of these ascending places as little as keeps it `gap` from its neighbours and within `width`. */
export function spread(places, gap, width) {
  const moved = [];
  for (const place of places) moved.push(Math.max(place, (moved.at(-1) ?? -gap / 2) + gap));
  for (let index = moved.length - 1; index >= 0; index--) {
    moved[index] = Math.min(moved[index], (moved[index + 1] ?? width + gap / 2) - gap);
  }
  return moved;
}
