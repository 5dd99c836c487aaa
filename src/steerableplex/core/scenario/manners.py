"""What each `delivery` asks of the caller's voice."""

from dataclasses import dataclass

from steerableplex.core.scenario.model import Delivery


@dataclass(frozen=True, slots=True)
class Manner:
    prompt: str
    """For a model that takes one. It then stands in for `pace`, `treble_db` and the stumbles."""
    pace: float = 1.0
    treble_db: float = 0.0
    """A raised voice is brighter, and a lowered one duller."""
    level_db: float = 0.0
    """Every voice is first brought to one level, so this always applies, as the room does."""
    in_room: bool = False


MANNERS: dict[Delivery, Manner] = {
    "hurried": Manner("You are in a hurry: you speak fast, and hardly pause.", pace=1.3),
    "slow": Manner("You speak slowly, and take your time over each word.", pace=0.72),
    "hesitant": Manner(
        "You are unsure of yourself: you say um, start again and pause briefly, but never within a name or "
        "a number.",
        pace=0.92,
    ),
    "quiet": Manner("You keep your voice down, so as not to be overheard.", treble_db=-5, level_db=-12),
    "loud": Manner("You raise your voice, nearly to a shout.", treble_db=6, level_db=6),
    "speakerphone": Manner("You talk to a speakerphone across the table.", level_db=-4, in_room=True),
}
