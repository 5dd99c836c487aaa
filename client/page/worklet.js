const { AudioWorkletProcessor, registerProcessor, sampleRate } = globalThis;

const CUSHION_S = 0.08;
const LONGEST_DELAY_S = 0.4;
const QUIET = 0.005;
const FRAME = Math.round(sampleRate / 50);

const peakOf = (pcm) => pcm.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0) / 32768;

/** Plays 16-bit frames end to end, and cuts the microphone into 20 ms frames, on the audio thread. */
class Line extends AudioWorkletProcessor {
  frames = [];
  offset = 0;
  queued = 0;
  playing = false;
  peak = 0;
  captured = new Int16Array(FRAME);
  filled = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      const pcm = new Int16Array(data);
      // After a stall, the delay is made up out of silence, so that no word is lost.
      if (this.queued > LONGEST_DELAY_S * sampleRate && peakOf(pcm) < QUIET) return;
      this.frames.push(pcm);
      this.queued += pcm.length;
    };
  }

  process([[microphone]], [[speaker]]) {
    this.playing = this.queued >= (this.playing ? speaker.length : CUSHION_S * sampleRate);
    for (let index = 0; index < speaker.length; index++) {
      if (this.playing) speaker[index] = this.nextSample();
      this.capture(microphone ? microphone[index] : 0);
    }
    return true;
  }

  nextSample() {
    const sample = this.frames[0][this.offset++] / 32768;
    if (this.offset === this.frames[0].length) {
      this.frames.shift();
      this.offset = 0;
    }
    this.queued--;
    this.peak = Math.max(this.peak, Math.abs(sample));
    return sample;
  }

  capture(sample) {
    this.captured[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
    if (this.filled < FRAME) return;
    const pcm = this.captured.buffer;
    this.port.postMessage({ pcm, heard: peakOf(this.captured), played: this.peak }, [pcm]);
    [this.captured, this.filled, this.peak] = [new Int16Array(FRAME), 0, 0];
  }
}

registerProcessor("line", Line);
