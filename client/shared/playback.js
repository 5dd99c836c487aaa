import { el } from "./dom.js";

/** A recording and the place in it, which can be moved before it has loaded, and also if it never does. */
export class Playback {
  audio = el("audio", { preload: "auto" });
  #wanted = 0;
  #watchers = [];
  #loading = null;
  #frame = 0;

  /** `source` is an address, a promise of one, or null. */
  constructor(source, seconds) {
    this.seconds = seconds;
    this.failed = !source;
    if (typeof source === "string") this.audio.src = source;
    else this.#loading = source?.then(this.#load, this.#fail);
    // On a machine with no sound device, Firefox reports an error and plays on.
    this.audio.onerror = () => this.audio.readyState || this.#fail();
    this.audio.onloadedmetadata = () => this.seek(this.#wanted);
    for (const name of ["play", "pause", "timeupdate"]) this.audio.addEventListener(name, this.#tell);
  }

  get at() {
    return this.audio.readyState ? this.audio.currentTime : this.#wanted;
  }

  get playing() {
    return !this.audio.paused && !this.failed;
  }

  /** The watcher is called now, at every change, and for every frame while it plays. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  seek(at) {
    this.#wanted = Math.min(Math.max(0, at), this.seconds);
    // Not every browser keeps a place that is set before it knows the length.
    if (this.audio.readyState) this.audio.currentTime = this.#wanted;
    this.#tell();
  }

  /** Safari plays only within the click itself, so nothing is awaited that need not be. */
  async play(at) {
    if (at !== undefined) this.seek(at);
    if (this.#loading) {
      await this.#loading;
      if (!this.audio.isConnected) return;
    }
    // A browser may refuse until the first click, and a pause may come first. The button shows either.
    if (!this.failed) await this.audio.play().catch(this.#tell);
  }

  toggle() {
    if (this.playing) this.audio.pause();
    else this.play();
  }

  #load = (address) => {
    this.audio.src = address;
    this.#loading = null;
  };

  #fail = () => {
    this.failed = true;
    this.#tell();
  };

  #tell = () => {
    for (const watcher of this.#watchers) watcher();
    cancelAnimationFrame(this.#frame);
    if (this.playing && this.audio.isConnected) this.#frame = requestAnimationFrame(this.#tell);
  };
}
