import json

import pytest
import soundfile

from steerableplex.cli.voices import voices
from steerableplex.core.errors import InputError


def listed(capsys, *names, **flags):
    voices(*names, as_json=True, **flags)
    return json.loads(capsys.readouterr().out)


def test_the_list_has_both_providers_and_can_be_filtered(capsys):
    every = {voice["name"]: voice for voice in listed(capsys)}
    assert len(every) == 56
    assert every["bm_george"] == {
        "name": "bm_george",
        "language": "en",
        "accent": "British",
        "provider": "kokoro",
    }
    assert (every["john"]["provider"], every["jf_alpha"]["language"]) == ("piper", "en")
    voices(language="fr")
    assert capsys.readouterr().out.splitlines()[1].split() == ["ff_siwis", "fr", "French", "kokoro"]


def test_a_sample_is_written_in_its_delivery(capsys, tmp_path):
    flags = {"samples": tmp_path / "new", "text": "Good morning."}
    (plain,), (quiet,) = listed(capsys, "john", **flags), listed(capsys, "john", delivery="quiet", **flags)
    assert soundfile.read(plain["sample"])[0].std() > 3 * soundfile.read(quiet["sample"])[0].std() > 0


@pytest.mark.parametrize(
    ("names", "flags", "said"),
    [
        (["af_hart"], {}, 'Did you mean "af_heart"'),
        ([], {"language": "de"}, "They speak en, es, fr, hi, it, pt"),
        ([], {"delivery": "slow"}, "--samples"),
    ],
)
def test_a_mistake_is_named(names, flags, said):
    with pytest.raises(InputError, match=said):
        voices(*names, **flags)
