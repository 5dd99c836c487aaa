import json

import pytest

from steerableplex.actor import line_check
from steerableplex.actor.wording import LineWriter, fault_in
from steerableplex.core.errors import WordingError
from tests.endpoint import ScriptedEndpoint, completion
from tests.exchange import ORDER, scenario


class Answers:
    name = "answers"

    def __init__(self, *answers):
        self._answers = iter(answers)

    async def complete(self, messages, seed, temperature):
        return next(self._answers)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("I'd like to book Dana Ortiz a table for twelve.", ""),
        ("I'd like to book Dana Ortiz a table for 20.", "drops 12"),
        ("A table for 12 for Dana Ortiz at 7, please.", "invents 7"),
        ("I'd like a table for 12.", "drops Dana Ortiz"),
        ("I'm unable to assist with Dana Ortiz's table for 12.", "is in an assistant's voice"),
        ("Your booking for Dana Ortiz for 12 is confirmed.", "is in an assistant's voice"),
        ("", "is empty"),
    ],
)
def test_an_unfaithful_line_is_caught(line, fault):
    instruction = "Book a table for 12 under Dana Ortiz."
    assert fault_in(line, instruction, instruction) == fault


def test_a_line_is_checked_in_the_calls_language():
    faults = [fault_in(line, "Order 2 teas.", "Order 2 teas.", "es") for line in ("Dos tés.", "Tres tés.")]
    assert faults == ["", "drops 2"]


def test_any_name_can_be_kept():
    assert fault_in("Is José at McDonald's?", "Ask if José is at McDonald's.", "") == ""


async def test_a_bad_line_is_tried_again_and_never_spoken():
    writer = LineWriter(Answers("How can I help you?", '"Two teas, please."', *["Three teas."] * 3))
    assert await writer.word("Order 2 teas.", scenario(ORDER), []) == "Two teas, please."
    with pytest.raises(WordingError, match="drops 2"):
        await writer.word("Order 2 teas.", scenario(ORDER), [])


async def test_a_line_that_was_cut_short_or_refused_is_never_spoken(exchange):
    answers = iter([completion("Two teas, and", "length"), "Two teas."])
    endpoint = await ScriptedEndpoint(lambda request: next(answers, completion(None, refusal="No."))).serve(
        exchange
    )
    writer = LineWriter(chat := endpoint.chat())
    assert await writer.word("Order 2 teas.", scenario(ORDER), []) == "Two teas."
    with pytest.raises(WordingError, match="refused to answer: No"):
        await writer.word("Order 2 teas.", scenario(ORDER), [])
    await chat.close()


async def test_quoted_words_need_no_model():
    assert await LineWriter(Answers()).word('Say "Make it two."', scenario(ORDER), []) == "Make it two."


NUTS = "Tell them you are allergic to nuts"


async def word_for_a_person(exchange, instruction, lines, check):
    """`check` answers about each line but those of the worked cases, unless it is a constant."""
    lines, worked = iter(lines), {line: is_faithful for _, line, is_faithful in line_check._WORKED_CASES}

    def answer(request):
        if line_check.PROMPT not in request["messages"][0]["content"]:
            return next(lines)
        line = json.loads(request["messages"][1]["content"])["line"]
        if not callable(check):
            return check
        verdict = ("faithful" if worked[line] else "unfaithful") if line in worked else check(line)
        return {"reasoning": "", "verdict": verdict}

    chat = (await ScriptedEndpoint(answer).serve(exchange)).chat()
    exchange.stack.push_async_callback(chat.close)
    return await LineWriter(chat).word(instruction, scenario(ORDER), [], from_person=True)


async def test_a_persons_line_is_worded_again_until_it_passes_the_check(exchange):
    lines = ["Do you have any nuts on the list?", "I am allergic to nuts."]
    verdicts = dict(zip(lines, ["unfaithful", "faithful"], strict=True))
    assert await word_for_a_person(exchange, NUTS, lines, verdicts.get) == lines[1]


@pytest.mark.parametrize(
    ("instruction", "line", "check", "why"),
    [
        (NUTS, "Any nuts?", lambda line: "unfaithful", "does not do what the instruction says"),
        (NUTS, "Any nuts?", lambda line: "perhaps", "does not do what the instruction says"),
        ("Hang up", "Goodbye.", lambda line: "not_speech", "No spoken line would carry that out"),
        ("Hang up", "Please hang up.", lambda line: "faithful", "reads the instruction aloud"),
        (NUTS, "Any nuts?", {"reasoning": "", "verdict": "faithful"}, "cannot tell a faithful line"),
    ],
)
async def test_a_persons_line_that_fails_the_check_is_never_given(exchange, instruction, line, check, why):
    with pytest.raises(WordingError, match=why):
        await word_for_a_person(exchange, instruction, [line] * 3, check)
