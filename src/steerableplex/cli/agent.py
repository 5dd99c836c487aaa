"""`agent`: a bundled agent to call."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from cyclopts import Parameter
from cyclopts.validators import Number

from steerableplex.cli.options import LlmFlags, Port
from steerableplex.core.errors import InputError
from steerableplex.core.language import ENGLISH
from steerableplex.demo.clinic.config import WORDINGS, ClinicDefect, ClinicLanguage, Habit, in_turn
from steerableplex.demo.coffee.shop import Defect

if TYPE_CHECKING:
    from steerableplex.demo.phone import Phone
    from steerableplex.demo.voice_agent import VoiceAgent

Hidden = Annotated[bool, Parameter(show=False)]


def agent(
    *,
    host: str = "127.0.0.1",
    port: Port = 8765,
    greets: Annotated[bool, Parameter(negative="--waits")] = True,
    quirks: Annotated[float, Parameter(validator=Number(gte=0, lte=1))] = 0.0,
    defect: list[Literal[Defect, ClinicDefect]] | None = None,
    clinic: bool = False,
    habit: list[Habit] | None = None,
    wording: Annotated[int, Parameter(validator=Number(gte=0, lt=WORDINGS))] | None = None,
    language: ClinicLanguage = "en",
    text: bool = False,
    prompt: Path | None = None,
    llm_url: str | None = None,
    llm_model: str | None = None,
    llm_key: str = "",
    until_eof: Hidden = False,
) -> None:
    """Run a bundled agent, over any of the six protocols. By default it takes coffee orders.

    Parameters
    ----------
    host
        The address to listen on. The agent asks for no token.
    port
        Its port.
    greets
        The coffee agent speaks first, or waits for the caller.
    quirks
        The chance, at each turn, that the coffee agent digresses, asks for the name, or asks for a repeat.
    defect
        A fault for a test to find. Repeat for more. The last three are the clinic's.
    clinic
        Be a clinic's booking line.
    habit
        Something that the clinic does, as a correct agent may. Repeat for more.
    wording
        Which of the clinic's five wordings it speaks, from 0 to 4. By default each call gets the next.
    language
        The language that the clinic speaks.
    text
        Serve the clinic as a chat endpoint under /v1, for text mode. It loads no speech model.
    prompt
        Be an LLM, with this file as its system prompt.
    llm_url
        The OpenAI-compatible endpoint for --prompt.
    llm_model
        The model at that endpoint.
    llm_key
        Its API key. Prefer the variable: other users can read a command line.
    """
    defects = set(defect or ())
    coffee_defects = {known for known in get_args(Defect) if known in defects}
    clinic_defects = {known for known in get_args(ClinicDefect) if known in defects}
    if clinic and prompt:
        raise InputError("--clinic and --prompt are two agents. Give one.")
    if not clinic and (habit or text or wording is not None or language != ENGLISH or clinic_defects):
        raise InputError("--habit, --wording, --language, --text and the clinic's defects need --clinic.")
    if (clinic or prompt) and (quirks or not greets or coffee_defects):
        raise InputError("--waits, --quirks and the coffee agent's defects are for the coffee agent only.")
    config = in_turn(set(habit or ()), wording, clinic_defects, language)
    if text:
        from steerableplex.demo.clinic.text import TextClinic

        _until_stopped(partial(TextClinic(config).serve, host, port), until_eof)
        return

    from steerableplex.demo import loading

    loaded: VoiceAgent
    if clinic:
        loaded = loading.clinic(lambda phone: config(), language)
    elif prompt:
        loaded = loading.unscripted(prompt, LlmFlags(llm_url, llm_model, llm_key).endpoint)
    else:
        loaded = loading.coffee(greets, quirks, coffee_defects)
    serve_until_stopped(loaded.converse, host, port, until_eof, loaded.orders)


def serve_until_stopped(
    converse: Callable[["Phone"], Awaitable[None]],
    host: str,
    port: int,
    until_eof: bool,
    orders: Mapping[str, Any],
) -> None:
    from steerableplex.demo.service import serve_agent

    _until_stopped(partial(serve_agent, converse, host, port, orders), until_eof)


def _until_stopped(
    serve: Callable[[Callable[[str], None]], Coroutine[Any, Any, None]], until_eof: bool
) -> None:
    from steerableplex.cli.process import run_until_stopped
    from steerableplex.demo.bundled import LISTENING

    def leave_with_parent() -> None:
        sys.stdin.read()
        os._exit(0)

    if until_eof:
        threading.Thread(target=leave_with_parent, daemon=True).start()
    logging.getLogger("websockets.server").setLevel(logging.ERROR)
    with contextlib.suppress(KeyboardInterrupt):
        run_until_stopped(serve(lambda url: print(LISTENING + url, flush=True)))
