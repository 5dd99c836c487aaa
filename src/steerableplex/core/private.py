"""What a call's folder must not hold, and the form in which it holds a scenario's secrets instead."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from steerableplex.core.agents import CREDENTIAL_NAME
from steerableplex.core.net.addresses import origin, public_address
from steerableplex.core.redaction import HIDDEN, Secrets
from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.files import to_yaml
from steerableplex.core.scenario.model import Scenario
from steerableplex.core.scenario.variables import FromEnvironment, names_in

PLACEHOLDER = re.compile(r"\{(\w+)\}")

_SEALED = re.compile(rf"[^/]+//[^/]+/{re.escape(HIDDEN)}/[0-9a-f]{{8}}")


@dataclass(frozen=True, slots=True, repr=False)
class Private:
    """Lives in memory, from the start of a call until it is scored."""

    secrets: Secrets = field(default_factory=Secrets)
    checks: Sequence[Check] = ()
    """The scenario's, with their whole addresses, and with any class that is not installed."""


def secrets_in(addresses: Iterable[str]) -> Secrets:
    """Those of `verify` addresses. The name in a placeholder is none, unless it is part of a longer value."""
    urls = list(addresses)
    # A host counts only whole, since its parts are those of many a harmless address.
    hosts = {origin(url).partition("//")[2].casefold() for url in urls if _shown_origin(url) != origin(url)}
    bare = (re.sub(r"(?<=[/=])\{\w+\}(?=[/?&]|$)", "", url) for url in urls)
    return Secrets.of(*bare) | Secrets(frozenset(hosts))


def shown_address(url: str) -> str:
    """A `verify` address, fit for a message."""
    return public_address(address_id(url) if isinstance(url, FromEnvironment) else url)


def _shown_origin(url: str) -> str:
    """A host from the environment goes by the name of its variable."""
    if not isinstance(url, FromEnvironment):
        return origin(url)
    written_host = re.split("[/?]", re.sub(r"^[^/]*//", "", url.written))[0].rpartition("@")[2]
    names = names_in(written_host)
    return f"{urlsplit(url).scheme}://${names[0][:60]}" if names else origin(url)


def is_sealed(url: str) -> bool:
    return bool(_SEALED.match(url))


def address_id(url: str) -> str:
    """The same for a `verify` address and its sealed form: the host, and a hash of user, path and query.

    For one with a value of the environment, the hash is of how it was written. So no secret is hashed, and a
    new token or another backend does not make it another check.
    """
    if already := _SEALED.match(url):
        return already[0]
    parts = urlsplit(url)
    told = url.written if isinstance(url, FromEnvironment) else (parts.username, parts.path, parts.query)
    return f"{_shown_origin(url)}/{HIDDEN}/{hashlib.sha256(repr(told).encode()).hexdigest()[:8]}"


def sealed(scenario: Scenario) -> Scenario:
    """The scenario as it may be stored or shown. An address keeps the names of the groups that it uses."""
    groups = {name for check in scenario.expect for name in check.captured_groups}

    def seal(url: str) -> str:
        is_bare = re.fullmatch(rf"{re.escape(origin(url))}/?(\{{call_id\}})?", url)
        if is_sealed(url) or (is_bare and not isinstance(url, FromEnvironment)):
            return url
        used = sorted(groups.intersection(PLACEHOLDER.findall(url)))
        return "/".join([address_id(url), *(f"{{{name}}}" for name in used)])

    expect = [
        check.with_address(seal(check.secret_address)) if check.secret_address else check
        for check in scenario.expect
    ]
    parameters = {
        name: HIDDEN if isinstance(value, FromEnvironment) else value
        for name, value in scenario.parameters.items()
    }
    if (expect, parameters) == (scenario.expect, scenario.parameters):
        return scenario
    return scenario.model_copy(update={"expect": expect, "parameters": parameters})


def shown_yaml(scenario: Scenario) -> str:
    """For a client. Addresses are sealed, and any other value of the environment is `${NAME}`."""
    addresses = {
        ("expect", index, key)
        for index, check in enumerate(scenario.expect)
        for key, value in check
        if check.secret_address and value == check.secret_address
    }
    written = {at: text for at, text in scenario.from_environment.items() if at not in addresses}
    return to_yaml(sealed(scenario), written)


def has_secrets(scenario: Scenario) -> bool:
    """Whether a stored call may lack something that its file has."""
    return any(check.secret_address for check in scenario.expect) or sealed(scenario) is not scenario


def identity(scenario: Scenario) -> str:
    """Its digest for a run that is resumed, when a credential in the environment may have been renewed."""

    def lasting(text: str) -> str:
        if not isinstance(text, FromEnvironment):
            return text
        kept = [value for name, value in text.values.items() if not CREDENTIAL_NAME.search(name)]
        return repr((text.written, kept))

    expect = [
        check.with_address(lasting(check.secret_address)) if check.secret_address else check
        for check in scenario.expect
    ]
    parameters = {name: lasting(value) for name, value in scenario.parameters.items()}
    return scenario.model_copy(update={"expect": expect, "parameters": parameters}).digest
