"""The voices of the embedded TTS models, by name. It loads none."""

from dataclasses import dataclass

from pydantic import BaseModel

from steerableplex.core.language import section

PIPER_VOICES = {"john": "en_US-john-medium", "linda": "en_US-ljspeech-medium"}

# The first letter of a name tells where the speaker is from, and the second "f" or "m".
_KOKORO_LOCALES = {
    **{"a": "en_US", "b": "en_GB", "e": "es_ES", "f": "fr_FR", "h": "hi_IN"},
    **{"i": "it_IT", "j": "ja_JP", "p": "pt_BR", "z": "zh_CN"},
}
_KOKORO_SPEAKERS = {
    "af": "heart alloy aoede bella jessica kore nicole nova river sarah sky",
    "am": "adam echo eric fenrir liam michael onyx puck santa",
    "bf": "alice emma isabella lily",
    "bm": "daniel fable george lewis",
    "ef": "dora",
    "em": "alex santa",
    "ff": "siwis",
    "hf": "alpha beta",
    "hm": "omega psi",
    "if": "sara",
    "im": "nicola",
    "jf": "alpha gongitsune nezumi tebukuro",
    "jm": "kumo",
    "pf": "dora",
    "pm": "alex santa",
    "zf": "xiaobei xiaoni xiaoxiao xiaoyi",
    "zm": "yunjian yunxi yunxia yunyang",
}
KOKORO_VOICES = tuple(f"{kind}_{name}" for kind, names in _KOKORO_SPEAKERS.items() for name in names.split())


_ACCENTS = {
    **{"en_US": "American", "en_GB": "British", "es_ES": "Spanish", "fr_FR": "French", "hi_IN": "Indian"},
    **{"it_IT": "Italian", "ja_JP": "Japanese", "pt_BR": "Brazilian", "zh_CN": "Chinese"},
}


@dataclass(frozen=True, slots=True)
class VoiceInfo:
    name: str
    language: str | None
    """The one that it speaks best."""
    accent: str | None
    provider: str


def accent_of(locale: str) -> str:
    return _ACCENTS.get(locale, locale)


class LanguageVoice(BaseModel):
    default: str | None = None
    sample: str = ""
    """What `steerableplex voices` has a voice say."""


def voice_of(language: str) -> LanguageVoice:
    return section(language, "voice", LanguageVoice)


def kokoro_locale(name: str) -> str:
    """A user's own voice file is American, unless it is named as Kokoro's are."""
    return _KOKORO_LOCALES.get(name[:1] if name[1:3] in ("f_", "m_") else "a", "en_US")
