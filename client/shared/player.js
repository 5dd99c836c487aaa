import { el, shape } from "./dom.js";
import { Tracks } from "./tracks.js";

const STEP_S = 2;
const PLAY = "M3 1 11 6 3 11Z";
const PAUSE = "M2 1H5V11H2ZM7 1H10V11H7Z";

export const playIcon = () => shape("icon", "0 0 12 12", PLAY);

/** The controls and the tracks, which stay in view. `silence` says why, if there is nothing to play. */
export function player(view, playback, hear, silence) {
  const tracks = new Tracks(view, playback, hear);
  const control = (properties, ...children) =>
    el("button", { className: "control", ...properties }, ...children);
  const icons = [playIcon(), shape("icon", "0 0 12 12", PAUSE)];
  const toggle = control({ className: "control toggle", onclick: () => playback.toggle() });
  const clock = el("span", { className: "clock" });
  const trouble = el("p", { className: "trouble", role: "status" }, silence);

  const zoomOut = control({ ariaLabel: "Zoom out", title: "Zoom out (-)", onclick: () => zoom(1 / 2) }, "−");
  const zoomIn = control({ ariaLabel: "Zoom in", title: "Zoom in (+)", onclick: () => zoom(2) }, "+");
  const showZoom = () => {
    // A disabled button would drop the keyboard's focus.
    zoomOut.ariaDisabled = tracks.zoom === 1;
    zoomIn.ariaDisabled = tracks.zoom === tracks.mostZoom;
  };
  const zoom = (factor) => {
    tracks.zoomBy(factor);
    showZoom();
  };
  showZoom();

  let heard = -1;
  const nextFault = () => {
    heard = (heard + 1) % view.marks.length;
    hear(view.marks[heard]);
  };
  const keys = {
    " ": () => playback.toggle(),
    ArrowLeft: () => playback.seek(playback.at - STEP_S),
    ArrowRight: () => playback.seek(playback.at + STEP_S),
    Home: () => playback.seek(0),
    End: () => playback.seek(playback.seconds),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(1 / 2),
  };
  tracks.waves.onkeydown = (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  };

  playback.watch(() => {
    const icon = icons[Number(playback.playing)];
    if (toggle.firstChild !== icon) toggle.replaceChildren(icon);
    Object.assign(toggle, { ariaLabel: playback.playing ? "Pause" : "Play", disabled: playback.failed });
    clock.textContent = `${Math.min(playback.at, playback.seconds).toFixed(1)} / ${playback.seconds.toFixed(1)} s`;
    trouble.hidden = !playback.failed;
  });
  const faults = view.marks.length;
  const bar = el(
    "div",
    { className: "bar" },
    toggle,
    clock,
    faults && control({ onclick: nextFault }, faults > 1 ? "Next fault" : "Hear the fault"),
    el("span", { className: "zoom", role: "group", ariaLabel: "Zoom" }, zoomOut, zoomIn),
  );
  const element = el("section", { className: "card player", ariaLabel: "Player" }, bar, trouble);
  element.append(tracks.element, playback.audio);
  return element;
}
