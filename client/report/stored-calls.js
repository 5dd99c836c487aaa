import { byId } from "../shared/dom.js";

const SILENCES = {
  left_out: "This call's audio was left out of the report. It plays only beside its call folder.",
  missing: "This call's recording was missing or damaged when the report was written.",
  embedded: "This browser cannot play the audio here. Download the report, and open the file.",
};

/** The page has a plain article for each call, for readers without scripts. They also hold its data. */
export class StoredCalls {
  #articles;
  #audios = new Map();

  constructor() {
    const section = byId("transcripts");
    this.#articles = new Map([...section.querySelectorAll("article")].map((each) => [each.id, each]));
    section.remove();
  }

  has(anchor) {
    return this.#articles.has(anchor);
  }

  lines(anchor) {
    const lines = this.#articles.get(anchor).querySelectorAll("[data-at]");
    return [...lines].map((line) => ({ at: Number(line.dataset.at), text: line.textContent }));
  }

  /** What `callView` takes: the view, and some of its options. */
  open(anchor) {
    const article = this.#articles.get(anchor);
    const { name, sound, tries } = article.dataset;
    const view = JSON.parse(article.querySelector("script").textContent);
    const notice = article.querySelector(".notice")?.cloneNode(true);
    const options = { name, notice, silence: SILENCES[sound], tries: JSON.parse(tries) };
    if (!this.#audios.has(anchor)) this.#audios.set(anchor, this.#audio(article));
    return [{ ...view, audio: this.#audios.get(anchor) }, options];
  }

  /** A blob seeks in every browser, and needs no Range requests of a server. */
  #audio(article) {
    const { sound, recording } = article.dataset;
    if (sound === "embedded") {
      const bytes = atob(/base64,([^"]*)/.exec(article.querySelector(".sound").innerHTML)[1]);
      const mp3 = Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
      return URL.createObjectURL(new Blob([mp3], { type: "audio/mpeg" }));
    }
    if (sound !== "left_out") return null;
    if (location.protocol === "file:") return recording;
    return fetch(recording).then(async (response) => URL.createObjectURL(await response.blob()));
  }
}
