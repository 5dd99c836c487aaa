"""Network addresses."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def public_address(url: str) -> str:
    """The URL without its user, password and query, where tokens travel."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
