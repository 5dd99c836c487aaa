"""Keeps credentials out of the log, even when the other side echoes them."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import JsonValue

HIDDEN = "***"

_SHORTEST_SECRET = 4
_MAX_DEPTH = 20
_CREDENTIAL_NAME = re.compile(r"auth|key|token|secret|pass|sig|cookie|credential|jwt", re.IGNORECASE)
_SECRET_FIELD = re.compile(r"secret|password|authorization|api_?key|(^|_)token$", re.IGNORECASE)
_RANDOM_LOOKING = re.compile(r"sk-\S+|(?=\S*\d)(?=\S*[A-Za-z])\S{20,}")


def is_credential(name: str, value: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name) or (name != "model" and _RANDOM_LOOKING.fullmatch(value)))


class Secrets:
    def __init__(self, url: str = "", *named: Mapping[str, str]) -> None:
        """Everything that may be a secret in an address, and in headers or parameters."""
        parts = urlsplit(url)
        pairs = [*parse_qsl(parts.query), *(pair for values in named for pair in values.items())]
        pairs += [("password", unquote(parts.password or ""))]
        pairs += [("", part) for part in parts.path.split("/") if is_credential("", part)]
        pairs += [(name, value.rpartition(" ")[2]) for name, value in pairs if is_credential(name, value)]
        self._any = _longest_first(value for name, value in pairs if name != "model")
        self._credentials = _longest_first(value for name, value in pairs if is_credential(name, value))

    def hide(self, text: str, checked: bool = False) -> str:
        """In what a check reads, only credentials are hidden: `?flow=order` must not mangle `place_order`."""
        for secret in self._credentials if checked else self._any:
            text = text.replace(secret, HIDDEN)
        # JSON can carry half a surrogate pair, which no file can hold.
        return text.encode(errors="replace").decode()

    def hide_in(self, value: JsonValue, checked: bool = False, depth: int = 0) -> JsonValue:
        if depth > _MAX_DEPTH:
            return HIDDEN
        match value:
            case str():
                return self.hide(value, checked)
            case float() if abs(value) == float("inf"):
                return str(value)
            case list():
                return [self.hide_in(item, checked, depth + 1) for item in value]
            case dict():
                return {
                    self.hide(key, checked): (
                        HIDDEN
                        if not checked and _SECRET_FIELD.search(key)
                        else self.hide_in(item, checked, depth + 1)
                    )
                    for key, item in value.items()
                }
        return value


def _longest_first(values: Iterable[str]) -> list[str]:
    return sorted({value for value in values if len(value) >= _SHORTEST_SECRET}, key=len, reverse=True)
