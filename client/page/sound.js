/** The microphone and the speaker. */

const WATCH_RATE = 24000;
const HIGHEST_RATE = 48000;
export const INSECURE =
  "A browser allows the microphone and live sound only on https:// or localhost. Open this page that way, " +
  "through an SSH tunnel for example. You can still dial an agent and follow its transcript.";
const MICROPHONE_TROUBLE = {
  NotAllowedError:
    "The microphone is blocked. Allow it for this site, beside the address bar, and start again.",
  NotFoundError: "No microphone was found. Connect one, and start again.",
  NotReadableError: "Another program is using the microphone.",
};

export async function openMicrophone() {
  if (!isSecureContext) throw new Error(INSECURE);
  const audio = { echoCancellation: true, noiseSuppression: true, autoGainControl: true, channelCount: 1 };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(MICROPHONE_TROUBLE[error.name] ?? `The microphone cannot be opened: ${error.message}`);
  });
}

/**
 * The speaker, and the microphone if there is one. `onFrame` gets `{pcm, heard, played}` every 20 ms.
 * With a microphone it runs at the device's rate, which Firefox requires, and the server resamples.
 */
export async function openSound(microphone, onFrame) {
  let context = new AudioContext(microphone ? {} : { sampleRate: WATCH_RATE });
  if (context.sampleRate > HIGHEST_RATE) {
    context.close();
    context = new AudioContext({ sampleRate: HIGHEST_RATE });
  }
  await context.audioWorklet.addModule(new URL("worklet.js", import.meta.url));
  const line = new AudioWorkletNode(context, "line", {
    outputChannelCount: [1],
    channelCount: 1,
    channelCountMode: "explicit",
  });
  line.port.onmessage = ({ data }) => onFrame(data);
  line.connect(context.destination);
  if (microphone) context.createMediaStreamSource(microphone).connect(line);
  return {
    context,
    play: (pcm) => context.state === "running" && line.port.postMessage(pcm, [pcm]),
    close: () => context.close(),
  };
}
