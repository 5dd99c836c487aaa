"""Performances on a stand-in for the model, whose wish to speak each test decides."""

import asyncio
import random
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pytest

from steerableplex.actor.duplex.call import AS_SAMPLED, Call, Reply, Steer
from steerableplex.actor.duplex.columns import PAD, SILENCE, SINE, WORD_FOLLOWS, prompt_prefix, voice_prefix
from steerableplex.actor.duplex.guide import Guide
from steerableplex.actor.duplex.manifest import Manifest
from steerableplex.actor.duplex.session import DuplexSession
from steerableplex.actor.duplex.splice import Splice
from steerableplex.actor.duplex.text import Tokenizer, instruction_text
from steerableplex.actor.duplex.transcript import Transcript
from steerableplex.actor.interface import Output, Wording
from steerableplex.core.audio.frames import Audio, call_time, silence
from steerableplex.core.errors import WordingError
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Instruction, Sampling, Trigger, Utterance
from steerableplex.core.work import Work
from tests.actor.duplex.tiny import CLOSING, OPENING

LINE = "Sorry, make that oat milk."
SCENARIO = Scenario(name="coffee", goals=["Order a latte."])


@dataclass
class FakeEngine:
    """Draws the tokens in `wishes`, then padding. A frame is loud if its text is a word piece."""

    wishes: list[int] = field(default_factory=list)
    stalled: bool = False
    held: list[Callable[[], None]] = field(default_factory=list)

    def hear(self, call: Call, audio: Audio, steer: Steer) -> Future[Reply]:
        call.hear(SINE, steer)
        wish, draw = self.wishes.pop(0) if self.wishes else PAD, call.draw()
        forced = draw.on_pause if wish in (PAD, WORD_FOLLOWS) else draw.on_word
        frame, piece = call.advance([wish if forced == AS_SAMPLED else forced, *SINE])
        future: Future[Reply] = Future()
        reply = Reply(np.full(1920, 0.1 * (frame.text > PAD), np.float32), frame.text, piece)
        self.held.append(lambda: future.set_result(reply))
        if not self.stalled:
            self.resume()
        return future

    def resume(self) -> None:
        self.stalled = False
        while self.held:
            self.held.pop(0)()


class Harness:
    def __init__(
        self, tokenizer: Tokenizer, guided: bool, wording: Wording | None = None, allowance: int = 200
    ) -> None:
        self.tokenizer, self.engine, self.work = tokenizer, FakeEngine(), Work()
        self.outputs: list[Output] = []
        prefix = prompt_prefix(voice_prefix([SILENCE], tokenizer.size), [300], 1)
        call = Call(prefix, 3000, 0, Sampling(), guided)
        call.advance([PAD, *SINE])
        steering = (
            Guide(SCENARIO, tokenizer, wording, self.work)
            if guided
            else Splice(lambda text, _: Manifest(format=1).span(tokenizer.encode(text)), tokenizer, allowance)
        )
        self.caller = DuplexSession(call, self.engine, steering, Transcript(tokenizer), self.work, 160)

    async def run(self, seconds: float, agent_speaking: bool = False) -> None:
        for _ in range(round(seconds / 0.02)):
            self.outputs.append(self.caller.step(call_time(len(self.outputs)), silence(), agent_speaking))
            await (asyncio.sleep(0) if self.engine.stalled else self.work.settle())

    def wish(self, text: str) -> None:
        self.engine.wishes += self.tokenizer.encode(text)

    def instruct(self, instruction: Instruction, barge_in: bool = False) -> None:
        self.caller.prepare(instruction, [])
        assert self.caller.ready(instruction)
        self.caller.perform(instruction, barge_in)

    @property
    def said(self) -> list[Utterance]:
        return [utterance for output in self.outputs for utterance in output.said]

    @property
    def finals(self) -> list[tuple[str, int | None]]:
        return [(utterance.text, utterance.instruction_id) for utterance in self.said if utterance.final]

    @property
    def texts(self) -> list[int]:
        return [column[0] for column in self.caller.columns]

    @property
    def spans(self) -> list[str]:
        ids = self.texts
        openings = [index for index, token in enumerate(ids) if token == OPENING]
        return [self.tokenizer.decode(ids[start + 1 : ids.index(CLOSING, start)]) for start in openings]

    @property
    def loud_s(self) -> list[float]:
        return [call_time(index) for index, output in enumerate(self.outputs) if output.audio.any()]


def line(number: int = 1, say: str = LINE) -> Instruction:
    return Instruction(id=number, text="Change the milk.", say=say)


def order(number: int, text: str, **trigger: object) -> Instruction:
    return Instruction(id=number, text=text, trigger=Trigger(**trigger))


async def test_a_guided_caller_says_only_its_line_at_the_times_played(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=True)
    harness.engine.wishes = [300, PAD, PAD] * 40
    await harness.run(1)
    assert not harness.loud_s
    harness.instruct(line())
    await harness.run(5)

    first, *partials, final = harness.said
    assert (first.text, first.final, first.instruction_id) == ("", False, 1)
    assert first in harness.outputs[round(harness.loud_s[0] / 0.02)].said
    assert [partial.text for partial in partials] == [
        "Sorry,",
        "Sorry, make",
        "Sorry, make that",
        "Sorry, make that oat",
    ]
    assert (final.text, final.final, final.cut_off, final.instruction_id) == (LINE, True, False, 1)
    assert (final.start_s, final.end_s) == pytest.approx((harness.loud_s[0], harness.loud_s[-1] + 0.02))


async def test_a_reluctant_guided_caller_waits_for_the_agent_and_is_then_urged(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=True)
    harness.instruct(line())
    await harness.run(3, agent_speaking=True)
    assert not harness.said
    await harness.run(8)
    assert harness.finals == [(LINE, 1)]


async def test_a_guided_caller_that_yields_is_cut_off_after_whole_words(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=True)
    harness.instruct(line())
    harness.wish("Sorry, make")
    await harness.run(3, agent_speaking=True)
    harness.wish("the rest of it")
    await harness.run(3)
    assert harness.finals == [("Sorry, make", 1)]
    assert harness.said[-1].cut_off


async def test_a_word_begun_as_the_caller_yields_is_finished(tokenizer: Tokenizer) -> None:
    texts = set()
    for pause in range(8, 14):
        harness = Harness(tokenizer, guided=True)
        harness.instruct(line(say="a zebra crossing"))
        harness.engine.wishes = [300, *[PAD] * pause, 300]
        await harness.run(4, agent_speaking=True)
        texts.add(" ".join(text for text, _ in harness.finals))
        assert harness.said[-1].cut_off
    assert texts == {"a", "a zebra"}


async def test_a_guided_barge_in_starts_at_once_and_does_not_yield(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=True)
    await harness.run(0.8, agent_speaking=True)
    harness.instruct(line(), barge_in=True)
    await harness.run(6, agent_speaking=True)
    assert [token for token in harness.texts[4:] if token != PAD][:2] == [
        WORD_FOLLOWS,
        tokenizer.encode(LINE)[0],
    ]
    assert harness.said[0].start_s == pytest.approx(0.8 + 0.06 + 0.16 + 2 * 0.08)
    assert harness.finals == [(LINE, 1)]


async def test_the_model_gets_a_code_sign_by_sign_and_the_transcript_as_typed(tokenizer: Tokenizer) -> None:
    typed, spoken = "It is x7k2.", "It is X 7 K 2."
    harness = Harness(tokenizer, guided=True)
    harness.wish(spoken * 2)
    harness.instruct(line(say=typed))
    await harness.run(4)
    given = tokenizer.encode(spoken)
    assert [token for token in harness.texts if tokenizer.is_speech(token)][-len(given) :] == given
    assert harness.finals == [(typed, 1)]
    assert instruction_text(typed, typed) == f'Say: "{spoken}"'


async def test_guided_lines_are_said_in_turn(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=True)
    harness.engine.wishes = [300] * 100
    harness.instruct(line())
    harness.instruct(line(2, "Thank you."))
    await harness.run(5)
    assert harness.finals == [(LINE, 1), ("Thank you.", 2)]


async def test_free_text_is_worded_and_a_failure_is_raised_by_ready(tokenizer: Tokenizer) -> None:
    class FakeWording:
        async def word(
            self, instruction: str, scenario: Scenario, dialogue: Sequence[Utterance], from_person: bool
        ) -> str:
            if instruction == "Hum.":
                raise WordingError("no faithful line")
            return "When will it be ready?"

    harness = Harness(tokenizer, guided=True, wording=FakeWording())
    harness.engine.wishes = [300] * 100
    good, bad = order(1, "Ask when it will be ready."), order(2, "Hum.")
    for instruction in (good, bad):
        harness.caller.prepare(instruction, [])
    assert not harness.caller.ready(good)
    await harness.run(0.02)
    with pytest.raises(WordingError, match="no faithful line"):
        harness.caller.ready(bad)
    assert harness.caller.ready(good)
    harness.caller.perform(good, barge_in=False)
    await harness.run(3)
    assert harness.finals == [("When will it be ready?", 1)]
    with pytest.raises(WordingError, match="no LLM to word"):
        Harness(tokenizer, guided=True).caller.ready(good)


async def test_a_span_goes_in_once_during_the_agents_turn(tokenizer: Tokenizer) -> None:
    harness, instruction = Harness(tokenizer, guided=False), order(1, "Change the milk to oat.")
    harness.caller.prepare(instruction, [])
    await harness.run(1)
    assert harness.spans == []
    await harness.run(0.2, agent_speaking=True)
    assert harness.spans == [instruction.text]

    harness.wish("Yes")
    await harness.run(2, agent_speaking=True)
    harness.caller.perform(instruction, barge_in=False)
    harness.wish(LINE)
    await harness.run(3)
    await harness.run(1, agent_speaking=True)
    harness.wish("Thank you.")
    await harness.run(3)
    assert harness.spans == [instruction.text]
    assert harness.finals == [("Yes", None), (LINE, 1), ("Thank you.", None)]


@pytest.mark.parametrize("trigger", [{"when": "now"}, {"when": "into_turn", "seconds": 1}, {"seconds": 3}])
async def test_a_timed_span_waits_for_its_trigger(tokenizer: Tokenizer, trigger: dict[str, object]) -> None:
    harness, instruction = Harness(tokenizer, guided=False), order(1, "Say no.", **trigger)
    harness.caller.prepare(instruction, [])
    await harness.run(1, agent_speaking=True)
    assert harness.spans == []
    harness.caller.perform(instruction, barge_in=True)
    await harness.run(0.16, agent_speaking=True)
    assert harness.spans == ["Say no."]
    assert harness.texts[harness.texts.index(CLOSING) + 1] == WORD_FOLLOWS


async def test_replaced_and_withdrawn_spans_leave_the_window(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=False, allowance=30)
    for number in range(20):
        harness.caller.prepare(instruction := order(number, f"Order {number} latte."), [])
        await harness.run(0.4, agent_speaking=True)
        assert harness.spans == [instruction.text]
        harness.caller.withdraw(instruction)
    await harness.run(0.16)
    harness.wish(LINE)
    await harness.run(3)
    assert harness.spans == []
    assert harness.finals == [(LINE, None)]


async def test_an_instruction_spoken_before_its_trigger_is_kept_and_not_repeated(
    tokenizer: Tokenizer,
) -> None:
    harness, first, second = (
        Harness(tokenizer, guided=False),
        order(1, "Change the milk."),
        order(2, "Say goodbye."),
    )
    harness.caller.prepare(first, [])
    await harness.run(0.4, agent_speaking=True)
    harness.wish(LINE)
    await harness.run(3)
    harness.caller.perform(first, barge_in=False)
    harness.caller.prepare(second, [])
    await harness.run(3)
    assert harness.spans == [first.text]
    await harness.run(0.4, agent_speaking=True)
    assert harness.spans == [first.text, second.text]
    assert harness.finals == [(LINE, 1)]
    assert WORD_FOLLOWS not in harness.texts


@pytest.mark.parametrize(("agent_goes_on", "instruction_id"), [(True, None), (False, 1)])
async def test_a_word_in_the_agents_pause_is_an_answer_only_if_its_turn_was_over(
    tokenizer: Tokenizer, agent_goes_on: bool, instruction_id: int | None
) -> None:
    harness = Harness(tokenizer, guided=False)
    harness.caller.prepare(order(1, "Agree."), [])
    await harness.run(0.4, agent_speaking=True)
    harness.wish("Yes")
    await harness.run(0.4)
    await harness.run(2, agent_speaking=agent_goes_on)
    assert harness.finals == [("Yes", instruction_id)]


async def test_of_two_waiting_instructions_neither_goes_in_early(tokenizer: Tokenizer) -> None:
    harness, first, second = Harness(tokenizer, guided=False), order(1, "Agree."), order(2, "Say goodbye.")
    for instruction, spans in ((first, [first.text]), (second, [])):
        harness.caller.prepare(instruction, [])
        await harness.run(0.4, agent_speaking=True)
        assert harness.spans == spans
    harness.caller.perform(second, barge_in=False)
    await harness.run(0.4, agent_speaking=True)
    assert harness.spans == [second.text]


@pytest.mark.parametrize("guided", [True, False])
@pytest.mark.parametrize("after_s", [0, 1])
async def test_an_instruction_given_up_after_its_trigger_is_never_said(
    tokenizer: Tokenizer, guided: bool, after_s: float
) -> None:
    harness = Harness(tokenizer, guided, allowance=len(tokenizer.encode(line().text)) + 2)
    harness.instruct(line())
    await harness.run(after_s, agent_speaking=True)
    harness.caller.withdraw(line())
    await harness.run(4)
    assert set(harness.texts[4:]) == {PAD}
    assert harness.caller.ready(line(2))


async def test_a_silent_caller_is_urged_once(tokenizer: Tokenizer) -> None:
    harness = Harness(tokenizer, guided=False)
    harness.instruct(order(1, "Say no."))
    await harness.run(1.8)
    assert WORD_FOLLOWS not in harness.texts
    await harness.run(6)
    assert harness.texts.count(WORD_FOLLOWS) == 1


async def test_an_instruction_past_the_allowance_is_refused_and_the_call_goes_on(
    tokenizer: Tokenizer,
) -> None:
    text = "Order a large latte."
    harness = Harness(tokenizer, guided=False, allowance=2 * (len(tokenizer.encode(text)) + 2))
    harness.instruct(order(1, text))
    harness.instruct(order(2, text))
    with pytest.raises(WordingError, match="has 0 left for instructions"):
        harness.instruct(order(3, text))
    await harness.run(1, agent_speaking=True)
    assert harness.spans == [text, text]


async def test_a_stall_gives_late_filler_loses_no_speech_and_is_made_up_in_silence(
    tokenizer: Tokenizer,
) -> None:
    steady, stalled = Harness(tokenizer, guided=False), Harness(tokenizer, guided=False)
    for harness in (steady, stalled):
        harness.wish(LINE)
        await harness.run(0.4)
        harness.engine.stalled = harness is stalled
        await harness.run(0.4)
        harness.engine.resume()
        await harness.run(4)
        harness.wish("Thank you.")
        await harness.run(2)

    late = [output for output in stalled.outputs if output.late]
    assert late
    assert not any(output.audio.any() for output in late)
    assert not any(output.late for output in steady.outputs)
    assert stalled.finals == steady.finals == [(LINE, None), ("Thank you.", None)]
    assert len(stalled.loud_s) == len(steady.loud_s)
    ends = [
        next(utterance.end_s for utterance in harness.said if utterance.final)
        for harness in (steady, stalled)
    ]
    assert ends[1] - ends[0] == pytest.approx(0.02 * len(late))
    assert stalled.said[-1] == steady.said[-1]


@pytest.mark.parametrize("guided", [True, False])
@pytest.mark.parametrize("seed", range(10))
async def test_any_order_of_events_leaves_no_stale_span_and_a_true_transcript(
    tokenizer: Tokenizer, guided: bool, seed: int
) -> None:
    dice, harness = random.Random(seed), Harness(tokenizer, guided, allowance=60)
    prepared: list[Instruction] = []
    performed = set()
    for number in range(80):
        move = dice.choice(["prepare", "perform", "withdraw", "wish", "run", "run", "stall"])
        if move == "prepare":
            prepared.append(Instruction(id=number, text=str(number), say="a zebra"))
            harness.caller.prepare(prepared[-1], [])
        elif move == "perform" and prepared and (instruction := dice.choice(prepared)).id not in performed:
            with suppress(WordingError):
                harness.caller.perform(instruction, barge_in=dice.random() < 0.3)
                performed.add(instruction.id)
        elif move == "withdraw" and prepared:
            harness.caller.withdraw(prepared.pop(dice.randrange(len(prepared))))
        elif move == "wish":
            harness.wish(dice.choice(["Yes", LINE]))
        else:
            harness.engine.stalled = move == "stall"
            await harness.run(dice.choice([0.02, 0.1, 0.5, 1]), agent_speaking=dice.random() < 0.6)
            harness.engine.resume()
            assert len(harness.caller.columns) - 4 - len(harness.outputs) // 4 <= 60
    for instruction in prepared:
        harness.caller.withdraw(instruction)
    await harness.run(15)

    finals = [said for said in harness.said if said.final]
    assert {int(text) for text in harness.spans} <= performed | {said.instruction_id for said in finals}
    assert all(before.end_s <= after.start_s for before, after in pairwise(finals))
    if guided:
        assert {(said.text, said.cut_off) for said in finals} <= {("a zebra", False), ("a", True)}
