"""The bundled agent that books a clinic's appointments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from steerableplex.agent.clinic.booking import BookingDialogue
from steerableplex.agent.clinic.config import ClinicConfig
from steerableplex.agent.dialogue import Dialogue
from steerableplex.agent.phone import Phone
from steerableplex.agent.voice_agent import VoiceAgent


@dataclass(frozen=True)
class Receptionist(VoiceAgent):
    booking_tool: ClassVar[str] = "book_appointment"

    config: Callable[[Phone], ClinicConfig]
    """Asked once for each call, so that one agent, with its models loaded once, can play every habit."""

    def dialogue(self, phone: Phone) -> Dialogue:
        return BookingDialogue(self.config(phone))
