import itertools
import json
import shutil

import pytest

from steerableplex.bench.verdicts import recorded_cases
from steerableplex.bench.verdicts.phrase_cases import VOICES, sentences
from steerableplex.evaluation.matching.phrase_match import find
from tests.evaluation.sounds import ASTERISK
from tests.peers.recorded_menu import PROMPTS
from tests.programs import require, steerableplex


def test_each_case_has_the_answer_that_it_claims_on_its_written_text():
    require(PROMPTS.is_dir(), "Asterisk's prompts are not installed (apt: asterisk-core-sounds-en-wav)")
    for voice in VOICES[:2]:
        for sentence in itertools.islice(sentences(voice, seed=0), 150):
            for pair in sentence.pairs:
                assert [match for match in find(sentence.text, pair.said) if not match.denied], (
                    sentence,
                    pair,
                )


@pytest.mark.parametrize("language", ["es", "fr"])
def test_so_has_each_case_in_another_language_and_its_halves_share_no_prompt(language):
    require((ASTERISK / "sounds" / language).is_dir(), f"apt: asterisk-core-sounds-{language}-wav is missing")
    even, odd = (list(itertools.islice(recorded_cases.sentences(language, seed), 40)) for seed in (0, 1))
    assert [pair for each in even for pair in each.pairs if not find(each.text, pair.said, language)] == []
    names = [{each.prompts[0] for each in half if len(each.prompts) == 1} for half in (even, odd)]
    assert all(names)
    assert not names[0] & names[1]


@pytest.mark.long
def test_phrases_are_right_on_a_recorded_voice(tmp_path):
    require(PROMPTS.is_dir() and shutil.which("flite"), "Asterisk's prompts or flite are not installed")
    flags = "--only", "phrases", "--checks", 1, "--voice", "recorded", "--json", "--out", tmp_path
    tally = json.loads(steerableplex("bench", "verdicts", *flags).stdout)["rows"]["phrases"]
    assert tally["checks"] >= 16
    assert tally["wrong"] == 0
    assert tally["undecided"] <= 2
