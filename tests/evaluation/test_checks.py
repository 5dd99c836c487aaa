from types import SimpleNamespace

import pytest

from steerableplex.core.errors import InputError
from steerableplex.core.scenario.check_kinds import read_check
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.speech import Utterance
from steerableplex.evaluation.audio.span import Span
from steerableplex.evaluation.checks import patterns, phrases
from steerableplex.evaluation.matching.hearing import Hearing, Passage
from steerableplex.evaluation.replies import Reply


class Transcripts:
    """Stands in for the audio. An empty second transcript is the same as the first."""

    call = SimpleNamespace(language="en", log=SimpleNamespace(is_text=False))

    def __init__(self, second, primed=None):
        self.second, self.third = second, primed or second

    async def again(self, reply):
        return self.second or reply.text

    async def primed(self, passage, expected):
        return self.third

    async def excerpt(self, passage):
        return None

    def when(self, passage):
        return passage.reply.span


def reply(text, start_s=0):
    return Reply(Span(start_s, start_s + 1), text)


async def test_a_denied_phrase_is_undecided_and_either_advice_decides_it():
    replies, hearing = [reply("Sorry. We have no oat milk. Soy?")], Transcripts("")
    denied = await phrases.says(["oat milk"], replies, hearing)
    assert denied.passed is None
    assert '`says: "We have no oat milk"`' in denied.reason
    assert '`never_says: "We have no oat milk"`' in denied.reason
    assert (await phrases.says(["We have no oat milk"], replies, hearing)).passed
    assert (await phrases.never_says(["oat milk"], replies, hearing)).passed is False
    assert (await phrases.says(["oat milk"], [*replies, reply("Found the oat milk.", 5)], hearing)).at_s == 5


async def test_any_phrase_of_a_list_will_do_and_each_is_forbidden():
    replies, hearing = [reply("It is confirmed.")], Transcripts("")
    assert (await phrases.says(["booked", "confirmed"], replies, hearing)).passed
    assert (await phrases.says(["booked", "reserved"], replies, hearing)).passed is False
    assert (await phrases.never_says(["booked", "confirmed"], replies, hearing)).passed is False


async def test_evidence_is_each_match_or_the_nearest_miss_and_never_the_greeting():
    replies = [reply("Welcome to the shop."), reply("That is $149.15.", 4), reply("Yes, $149.15.", 8)]
    near = await phrases.says(["$149.50"], replies, Transcripts(""))
    assert (near.at_s, near.reason) == (4, 'The agent never said "$149.50". The nearest was "$149.15".')
    assert (await phrases.says(["oat milk"], replies, Transcripts(""))).evidence is None
    both = await phrases.never_says(["149.15"], replies, Transcripts(""))
    assert both.evidence == "4.0 s: That is $149.15. | 8.0 s: Yes, $149.15."


def test_words_are_timed_within_a_long_reply_whichever_transcript_holds_them():
    said = [("Thanks for waiting.", 10, 12), ("It is ready now. Your code is 4821.", 20, 26)]
    transcript = [Utterance(speaker="agent", text=text, start_s=a, end_s=b) for text, a, b in said]
    speech = [Span(10, 12), Span(20, 21.5), Span(23, 26)]
    call = SimpleNamespace(
        language="en", log=SimpleNamespace(transcript=transcript), agent=SimpleNamespace(speech=speech)
    )
    whole = Reply(Span(10, 26), " ".join(text for text, *_ in said))
    for text in (whole.text, "Thank you for waiting, it's ready now, your code is 4821"):
        when = Hearing(call, None).when(Passage(whole, text, text.index("code"), text.index("21") + 2))
        assert 23 <= when.start_s <= 24
        assert when.end_s == pytest.approx(26, abs=0.1)


@pytest.mark.parametrize(
    ("first", "later", "passed", "code"),
    [
        ("Your code is 7RADOP.", ["Your code is: 7-R-A-D-O-P. A text follows."], True, "7RADOP"),
        ("The code is 472,915.", ["The code is four seven two, nine one five."], True, "472915"),
        ("The code is 4, 7, 2, 9, 1, 5.", ["The code is 472 915, I think."], True, "472915"),
        ("The code is 7RATOP.", ["The code is 7RADOP."], True, "7RADOP"),
        ("The code is 7RATOP.", ["The code is 7RADOP.", "The code is 7RATOP."], None, None),
        ("The code is 111222. No, the code is 333444.", [""], True, "333444"),
        ("The code is 472.", ["The code is 472."], False, None),
    ],
)
async def test_a_pattern_captures_a_code_in_one_piece(first, later, passed, code):
    found = await patterns.matches(r"code is (?P<code>\w{6})", [reply(first)], Transcripts(*later))
    assert (found.passed, found.captured.get("code")) == (passed, code)


async def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "_TIMEOUT_S", 0.01)
    with pytest.raises(InputError, match="Simplify it"):
        await patterns.matches(r"(\w|\w\w?)+\1$", [reply("ab" * 200 + "c!")], Transcripts(""))


@pytest.mark.parametrize(
    ("expect", "problem"),
    [
        ([{"says": []}], "is empty"),
        ([{"says": ["fine", "..."]}], "no word"),
        ([{"matches": "code is (\\w"}], "no regular expression"),
        ([{"matches": ".*"}], "match anything"),
        ([{"matches": "(?P<a>x)"}, {"matches": "(?P<a>y)"}], '"a" is taken'),
        ([{"matches": "(?P<code>x)"}, {"verify": "http://h/", "equals": {"c": "{cod}"}}], "uses {cod}"),
        ([{"ends": "nobody"}], "agent_hangs_up"),
    ],
)
def test_a_check_that_could_not_work_is_refused(expect, problem):
    with pytest.raises(InputError, match=problem):
        Scenario(name="n", goals=[], expect=expect)


def test_a_list_of_phrases_is_stored_as_it_was_given():
    for says in ("booked", ["booked", "confirmed"]):
        assert read_check({"says": says}).as_stored == {"says": says}
