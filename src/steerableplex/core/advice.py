"""Advice on what to change, with a setting named as its user gives it: as a flag, in Python, or on a page."""

import json
from typing import Literal

Surface = Literal["python", "cli", "client"]
"""Where the user is. A server's `client`, on its page or its HTTP API, cannot change how it was started."""

NAME_THE_ENTRY = 'Name the entry as the menu does, or give its key, as in "press: 1".'

_FLAGS = {
    "url": "agent",
    "headers": "header",
    "parameters": "parameter",
    "verify_headers": "verify-header",
    "steer_port": "port",
    **{name: f"agent-{name}" for name in ("model", "instructions", "voice", "greets", "session")},
}
"""The settings whose flags have other names."""
_LABELS = {"url": "address", "twilio_auth_token": "Twilio auth token", "voice": "agent's voice"}


def named(surface: Surface, setting: str, value: str = "") -> str:
    """Such as `--protocol pcm`, `protocol="pcm"` or `the protocol pcm`."""
    match surface:
        case "cli":
            return f"--{_FLAGS.get(setting, setting.replace('_', '-'))} {value}".rstrip()
        case "python":
            return f"{setting}={json.dumps(value)}" if value else f"`{setting}`"
        case "client":
            return f"the {_LABELS.get(setting, setting.replace('_', ' '))} {value}".rstrip()


def parameter(surface: Surface, name: str, value: str) -> str:
    """One entry of an agent's `parameters`."""
    match surface:
        case "cli":
            return f"--parameter {name}={value}"
        case "python":
            return f"parameters={json.dumps({name: value}, ensure_ascii=False)}"
        case "client":
            return f"the parameter {name}={value}"


def add_an_llm(surface: Surface) -> str:
    """The way to an LLM, as an order that can end a sentence."""
    match surface:
        case "cli":
            return "name an OpenAI-compatible endpoint with --llm-url and --llm-model"
        case "python":
            return "name an OpenAI-compatible endpoint with Settings(llm=Endpoint(url, model))"
        case "client":
            return "ask whoever runs this server to give it an LLM endpoint"
