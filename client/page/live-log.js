/** A live call's events, gathered into the shape that a past call's view has. */

const SHOWN_MOMENTS = 200;
const STILL_SPEAKING_S = 2.8;

export class LiveLog {
  utterances = new Map();
  instructions = new Map();
  events = [];
  /** What each goal is, once the server has said. */
  goalTexts = [];
  /** When each of the first goals was done. */
  doneAtS = [];
  nowS = 0;
  end = null;

  add(event) {
    this.nowS = Math.max(this.nowS, event.at_s ?? 0);
    if (event.type === "transcript") this.utterances.set(`${event.speaker} ${event.start_s}`, event);
    if (event.type === "instruction" && event.purpose !== "provocation")
      this.instructions.set(event.id, event);
    if (event.type === "provocation" || event.type === "tool_call") this.events.push(event);
    if (event.type === "goal") this.doneAtS.splice(event.goal, Infinity, ...(event.done ? [event.at_s] : []));
    if (event.type === "end") this.end = event;
  }

  get goals() {
    return this.goalTexts.map((text, index) => ({
      do: text,
      done: index < this.doneAtS.length,
      at_s: this.doneAtS[index],
    }));
  }

  /** People's instructions, each with its `fate`. One is "said" only once all its words have been played. */
  get peoplesInstructions() {
    const lines = new Map([...this.utterances.values()].map((said) => [said.instruction_id, said]));
    const fateOf = ({ status }, line) => {
      if (line?.final) return line.cut_off ? "cut off" : "said";
      if (status === "dropped" || this.end) return "not said";
      return line ? "speaking" : "waiting";
    };
    return [...this.instructions.values()]
      .filter((instruction) => instruction.purpose === "person")
      .map((instruction) => ({ instruction, line: lines.get(instruction.id) }))
      .map(({ instruction, line }) => ({
        ...instruction,
        fate: fateOf(instruction, line),
        spoken: line?.text,
      }));
  }

  get view() {
    const recent = [...this.utterances.values()].slice(-SHOWN_MOMENTS);
    const transcript = recent.filter((said) => said.text || !said.final);
    const endOf = (said) => (said.final ? said.end_s : Math.min(this.nowS, said.end_s + STILL_SPEAKING_S));
    const spans = (speaker) =>
      transcript.filter((said) => said.speaker === speaker).map((said) => [said.start_s, endOf(said)]);
    return {
      transcript,
      instructions: [...this.instructions.values()]
        .slice(-SHOWN_MOMENTS)
        .filter(({ status }) => status !== "replaced"),
      events: this.events.slice(-SHOWN_MOMENTS),
      result: { speech: { caller: spans("caller"), agent: spans("agent") }, goals: this.goals, checks: [] },
    };
  }
}
