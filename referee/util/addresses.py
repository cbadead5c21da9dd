"""Network addresses, and the one rule for them: off loopback, TLS."""

import ipaddress
from typing import NamedTuple
from urllib.parse import urlsplit

from referee.util.errors import BadInput


class Address(NamedTuple):
    host: str
    port: int
    tls: bool  # written with tls://

    @property
    def is_loopback(self) -> bool:
        try:
            return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    try:
        parts = urlsplit(text.strip() if "://" in text else f"tcp://{text.strip()}")
        if parts.hostname and parts.port is not None and parts.scheme in ("tcp", "tls") and parts.path in ("", "/"):
            return Address(parts.hostname, parts.port, parts.scheme == "tls")
    except ValueError:
        pass
    raise BadInput(f"{text!r} is not an address. Write HOST:PORT or tls://HOST:PORT.")
