/** A live call's socket and sound. It touches nothing on the screen. */

import { callPath, openSocket, Refusal, request } from "./api.js";
import { LiveLog } from "./live-log.js";
import { openSound } from "./sound.js";

const FRAME_S = 0.02;
const SILENT_SOCKET_MS = 8000;
const LEVEL_DECAY = 0.85;

/** The socket closed, or went silent, before the call's end. */
export class ConnectionLost extends Error {}

export class Connection {
  log = new LiveLog();
  /** The agent has answered, and audio flows. */
  isFlowing = false;
  isMuted = false;
  levels = { heard: 0, played: 0 };

  /** To watch a call, give its `callId`. To play the agent, give a `choice` of scenario and a `microphone`. */
  constructor({ callId = null, choice = null, microphone = null }) {
    Object.assign(this, { callId, choice, microphone });
  }

  /** Returns when the call is over, or `signal` aborts. `onEvent` gets each event once it is in the log. */
  async run(signal, onEvent) {
    try {
      this.sound = isSecureContext ? await openSound(this.microphone, (frame) => this.onFrame(frame)) : null;
      if (!signal.aborted)
        await new Promise((resolve, reject) => this.connect(signal, onEvent, resolve, reject));
    } finally {
      clearTimeout(this.watchdog);
      this.socket?.close(1000);
      this.sound?.close();
      for (const track of this.microphone?.getTracks() ?? []) track.stop();
    }
  }

  /** A person who plays the agent hangs up as an agent does, so that the call gets its verdict. */
  async hangUp() {
    if (this.microphone) this.socket.send(JSON.stringify({ type: "end" }));
    else await request(callPath(this.callId), { method: "DELETE" });
  }

  connect(signal, onEvent, resolve, reject) {
    const lose = () => reject(new ConnectionLost());
    signal.addEventListener("abort", resolve);
    this.socket = openSocket(this.microphone ? "v1/call?person=true" : `${callPath(this.callId)}/watch`);
    this.socket.onopen = () => {
      const start = { type: "start", sample_rate: this.sound?.context.sampleRate, ...this.choice };
      if (this.microphone) this.socket.send(JSON.stringify(start));
    };
    this.socket.onclose = ({ code }) => (this.log.end || code === 1000 ? resolve() : lose());
    this.socket.onmessage = ({ data }) => {
      this.watch(lose);
      if (data instanceof ArrayBuffer) return this.play(data);
      const event = JSON.parse(data);
      if (event.type === "error")
        return reject(new Refusal(event.reason, { retryAfterS: event.retry_after_s }));
      this.callId ??= event.call_id;
      this.log.add(event);
      onEvent(event);
    };
  }

  /** A dead network may never close the socket. Audio also pauses as a call ends, so the server is asked. */
  watch(lose) {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(async () => {
      const probe = fetch("healthz", { signal: AbortSignal.timeout(SILENT_SOCKET_MS / 2) });
      await probe.then(() => this.socket.readyState === WebSocket.OPEN && this.watch(lose), lose);
    }, SILENT_SOCKET_MS);
  }

  play(pcm) {
    this.log.nowS += FRAME_S;
    this.isFlowing = true;
    this.sound?.play(pcm);
  }

  onFrame({ pcm, heard, played }) {
    this.levels = {
      heard: Math.max(this.isMuted ? 0 : heard, this.levels.heard * LEVEL_DECAY),
      played: Math.max(played, this.levels.played * LEVEL_DECAY),
    };
    if (this.microphone && this.callId && !this.log.end && this.socket.readyState === WebSocket.OPEN) {
      this.socket.send(this.isMuted ? new ArrayBuffer(pcm.byteLength) : pcm);
    }
  }
}
