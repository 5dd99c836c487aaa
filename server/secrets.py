"""Keeps credentials out of the log, even when the agent echoes them."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import JsonValue

_SHORTEST_SECRET = 4
_MAX_DEPTH = 20
_SECRET_KEY = re.compile(r"secret|password|authorization|api_?key|(^|_)token$", re.IGNORECASE)
_HARMLESS_PARAMETERS = ("model", "voice_prompt", "text_prompt")


def secrets_in(url: str, headers: Mapping[str, str]) -> list[str]:
    parts = urlsplit(url)
    query = [value for key, value in parse_qsl(parts.query) if key not in _HARMLESS_PARAMETERS]
    after_scheme = [value.rpartition(" ")[2] for value in headers.values()]
    return [*headers.values(), *after_scheme, *query, unquote(parts.password or "")]


class Secrets:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted({s for s in secrets if len(s) >= _SHORTEST_SECRET}, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        # JSON can carry half a surrogate pair, which no file can hold.
        return text.encode(errors="replace").decode()

    def hide_in(self, value: JsonValue, depth: int = 0) -> JsonValue:
        if depth > _MAX_DEPTH:
            return "…"
        match value:
            case str():
                return self.hide(value)
            case float() if abs(value) == float("inf"):
                return str(value)
            case list():
                return [self.hide_in(item, depth + 1) for item in value]
            case dict():
                return {
                    self.hide(key): "***" if _SECRET_KEY.search(key) else self.hide_in(item, depth + 1)
                    for key, item in value.items()
                }
        return value
