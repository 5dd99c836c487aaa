"""Network addresses."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from steerableplex.errors import InputError
from steerableplex.redaction import HIDDEN, is_credential


def public_address(url: str) -> str:
    """The URL without its user, password, query, or any part of its path that looks like a token."""
    parts = urlsplit(url)
    path = "/".join(HIDDEN if is_credential("", part) else part for part in parts.path.split("/"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_url(url: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0 and not parts.fragment
    except ValueError:
        return False
    return bool(usable) and url.isprintable()


def require_url(flag: str, url: str, schemes: tuple[str, ...], example: str) -> None:
    if not is_url(url, schemes):
        raise InputError(f"{flag} needs a {schemes[0]}:// or {schemes[1]}:// address, such as {example}.")
