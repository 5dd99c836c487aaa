import { el } from "./dom.js";
import { overlaps, spread, ticks } from "./time-axis.js";
import { sideOutline } from "./waveform.js";

const MARK_PX = 22;
const TICK_PX = 64;
const CLOSEST_VIEW_S = 3;
const MOST_ZOOM = 256;
const GOAL_LEAD_IN_S = 0.2;

/** A finished call on a time axis: its faults, each side's waveform, and its goals, each in a lane. */
export class Tracks {
  zoom = 1;
  #playback;
  #pins = [];
  #axis = el("div", { className: "lane axis-lane", ariaHidden: true });
  #playhead = el("div", { className: "playhead" });
  #shownAt = 0;

  /** `hear(mark)` is called when a fault's mark is pressed. */
  constructor(view, playback, hear) {
    this.#playback = playback;
    const { seconds } = playback;
    this.waves = el(
      "div",
      { className: "waves", tabIndex: 0, role: "slider", ariaLabel: "Position in the call" },
      ["caller", "agent"].map((side) => sideOutline(side, view, seconds)),
      overlaps(view.result.speech).map(([start, end]) =>
        this.#band("overlap", start, end, "Both sides speak"),
      ),
      view.marks.map((mark) =>
        this.#band(`fault ${mark.tone}`, mark.at_s, mark.until_s ?? mark.at_s, mark.title),
      ),
      this.#playhead,
    );
    Object.assign(this.waves, { ariaValueMin: 0, ariaValueMax: seconds });
    this.waves.onclick = (event) => {
      const box = this.waves.getBoundingClientRect();
      playback.play((seconds * (event.clientX - box.left)) / box.width);
    };
    const faults = view.marks.map((mark) => ({
      at: mark.at_s,
      tone: mark.tone,
      sign: mark.tone === "failed" ? "✕" : "!",
      title: mark.title,
      onclick: () => hear(mark),
    }));
    this.inner = el(
      "div",
      { className: "inner" },
      faults.length && this.#lane(faults),
      this.waves,
      this.#lane(this.#callersDeeds(view)),
      this.#axis,
    );
    this.scroller = el("div", { className: "scroller", tabIndex: -1 }, this.inner);
    const names = [faults.length && "Faults", "Caller", "Agent", "Goals"].filter(Boolean);
    const labels = names.map((name) => el("div", { className: `label ${name.toLowerCase()}` }, name));
    this.element = el("div", { className: "lanes" }, el("div", { ariaHidden: true }, labels), this.scroller);
    new ResizeObserver(() => this.#layOut()).observe(this.scroller);
    playback.watch(() => this.#showPlayhead());
  }

  get mostZoom() {
    return Math.min(MOST_ZOOM, Math.max(1, this.#playback.seconds / CLOSEST_VIEW_S));
  }

  /** About the playhead. */
  zoomBy(factor) {
    this.zoom = Math.min(Math.max(1, this.zoom * factor), this.mostZoom);
    this.inner.style.width = `${100 * this.zoom}%`;
    this.#layOut();
    this.scroller.scrollLeft = this.#pixels(this.#playback.at) - this.scroller.clientWidth / 2;
  }

  #callersDeeds({ result, transcript, events }) {
    const pin = (at, tone, sign, title) => {
      return { at, tone, sign, title, onclick: () => this.#playback.play(at - GOAL_LEAD_IN_S) };
    };
    const goals = result.goals.map(
      (goal, index) => goal.done && pin(goal.at_s, "goal", `${index + 1}`, `Goal ${index + 1}: ${goal.do}`),
    );
    const helps = transcript.map(
      (line) => line.note?.kind === "help" && pin(line.start_s, "director", "↺", line.note.text),
    );
    const provocations = events.map((event) => pin(event.onset_s, "provocation", "◆", event.kind));
    return [...goals, ...helps, ...provocations].filter((each) => each && each.at != null);
  }

  #lane(pins) {
    const placed = pins
      .toSorted((a, b) => a.at - b.at)
      .map(({ at, tone, sign, title, onclick }) => {
        const ariaLabel = `${title}, at ${at.toFixed(1)} s`;
        return { at, button: el("button", { className: `mark ${tone}`, title, ariaLabel, onclick }, sign) };
      });
    this.#pins.push(placed);
    return el(
      "div",
      { className: "lane" },
      placed.map(({ button }) => button),
    );
  }

  #band(kind, start, end, title) {
    const style = { left: this.#share(start), width: this.#share(Math.max(0, end - start)) };
    return el("div", { className: `band ${kind}`, style, title });
  }

  #share(at) {
    return `${(100 * at) / this.#playback.seconds}%`;
  }

  #pixels(at) {
    return (this.inner.clientWidth * at) / this.#playback.seconds;
  }

  /** Marks that are close together move apart, so that none covers another. */
  #layOut() {
    const width = this.inner.clientWidth;
    for (const pins of this.#pins) {
      const places = pins.map(({ at }) => this.#pixels(at));
      spread(places, Math.min(MARK_PX, width / pins.length), width).forEach((left, index) => {
        pins[index].button.style.left = `${left}px`;
      });
    }
    this.#axis.replaceChildren(...ticks(0, this.#playback.seconds, width / TICK_PX));
  }

  #showPlayhead() {
    const { at } = this.#playback;
    this.#playhead.style.left = this.#share(Math.min(at, this.#playback.seconds));
    Object.assign(this.waves, { ariaValueNow: Math.round(at), ariaValueText: `${Math.round(at)} seconds` });
    if (this.zoom > 1 && at !== this.#shownAt) {
      const { scrollLeft, clientWidth } = this.scroller;
      const x = this.#pixels(at);
      if (x < scrollLeft || x > scrollLeft + clientWidth) this.scroller.scrollLeft = x - clientWidth / 10;
    }
    this.#shownAt = at;
  }
}
