import { shape } from "./dom.js";

const LOWEST_LEVEL = "?".charCodeAt(0);
const LEVELS = 63;

/** One side of a call. Without a `waveform`, it is a bar for each stretch of speech. */
export function sideOutline(side, { waveform, result }, seconds) {
  if (!waveform) {
    const bars = result.speech[side].map(([start, end]) => `M${start} -1H${end}V1H${start}Z`);
    return shape(`wave ${side}`, `0 -2 ${seconds} 4`, bars.join(""));
  }
  const levels = [...waveform[side]].map((level) => Math.max(1, level.charCodeAt(0) - LOWEST_LEVEL));
  const above = levels.map((level, index) => `${index + 0.5} ${-level}`);
  const below = levels.map((level, index) => `${index + 0.5} ${level}`).reverse();
  const box = `0 ${-LEVELS} ${seconds / waveform.step_s} ${2 * LEVELS}`;
  return shape(`wave ${side}`, box, `M${[...above, ...below].join(" ")}Z`);
}
