import pytest

from steerableplex.evaluation import phrases
from steerableplex.evaluation.replies import Reply
from steerableplex.evaluation.speech import Span


@pytest.mark.parametrize(
    ("phrase", "first", "second", "said"),
    [
        ("oat milk", "A latte, oat milk.", "A latte, oat milk.", True),
        ("oat milk", "A latte, out milk.", "A latte, oat milk.", True),
        ("oat milk", "A latte, whole milk.", "A latte, whole milk.", False),
        ("with oat milk", "A latte without milk.", "A latte without milk.", None),
        ("with oat milk", "A latte with old milk.", "A latte with hot milk.", None),
        ("John Smith", "Thanks, Jon Smith.", "Thanks, Jon Smyth.", None),
        ("John Smith", "Thanks, Jon Smith.", "Thanks, Jon Smith.", True),
        ("$15", "That is fifteen dollars.", "That is $15.", True),
        ("$15", "That is $50.", "That is $50.", False),
        ("$15", "That is $15.", "That is $50.", None),
        ("$15", "That is $50.", "That is $15.", None),
        ("cannot help", "I can help you.", "I can help you.", False),
    ],
)
async def test_a_phrase_is_decided_only_as_far_as_two_readings_allow(phrase, first, second, said):
    async def read_again(reply):
        return second

    replies = [Reply(Span(0, 1), first)]
    assert (await phrases.says(phrase, replies, read_again)).passed is said
    assert (await phrases.never_says(phrase, replies, read_again)).passed is (
        None if said is None else not said
    )
