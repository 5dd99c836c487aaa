"""Made-up credentials, and the forms in which a peer may send them back."""

import base64
import html
import json
import string
from urllib.parse import quote, quote_plus

_RARE = "bdfgjkqvwxzBDFGJKQVWXZ"


def b64(text, encode=base64.b64encode):
    return encode(text.encode()).decode()


ENCODINGS = {
    "raw": str,
    "percent": lambda text: quote(text, safe=""),
    "form": quote_plus,
    "percent twice": lambda text: quote(quote(text, safe=""), safe=""),
    "every byte": lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
    "json": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "json twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "unicode": lambda text: "".join(f"\\u{ord(character):04x}" for character in text),
    "html": html.escape,
    "upper": str.upper,
    "hex": lambda text: text.encode().hex(),
    "base64": b64,
    "basic": lambda text: b64(f"a:{text}"),
    "basic, shifted": lambda text: b64(f"abc:{text}:x"),
    "url-safe base64": lambda text: b64(text, base64.urlsafe_b64encode).rstrip("="),
    "percent of base64": lambda text: quote(b64(text), safe=""),
    "base64 of percent": lambda text: b64(quote(text, safe="")),
}


def credential(chance, punctuation="+/=!$~*'()@"):
    """Short or long, and plain or not. Its start occurs in no output by chance."""
    alphabet = string.ascii_letters + string.digits + chance.choice(["", punctuation])
    rest = chance.choices(alphabet, k=chance.choice([1, 3, 12, 40]))
    return "".join([*chance.choices(_RARE, k=4), *rest, chance.choice(string.digits)])


def forms(secret):
    return [encode(secret) for encode in ENCODINGS.values()]


def leaks(secrets, output):
    return [form for secret in secrets for form in forms(secret) if form[:12] in output]
