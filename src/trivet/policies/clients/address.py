"""Where a server is, and which protocol it speaks."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import urlsplit

from typing_extensions import Self

from trivet.contract.errors import UsageError

DEFAULT_PORTS = {"trivet": 8000, "openpi": 8000, "gr00t": 5555, "vla-eval": 8000, "manifold": None}


@dataclass(frozen=True)
class Address:
    protocol: str
    host: str
    port: int
    path: str = ""
    tls: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        if any(mark in text for mark in "@?#"):
            # Not quoted, since it may hold a secret.
            raise UsageError("A server's address is recorded, so it takes no password or query. Use TRIVET_TOKEN.")
        try:
            parts = urlsplit(text.strip())
            port = parts.port
            (parts.hostname or "").encode("idna")
        except ValueError as error:
            raise UsageError(f"Cannot read the address {text!r}: {error}. Write trivet://HOST:PORT.") from None
        protocol, tls = parts.scheme.removesuffix("+tls"), parts.scheme.endswith("+tls")
        if protocol not in DEFAULT_PORTS or (tls and protocol in ("gr00t", "manifold")):
            choices = ", ".join(f"{name}://" for name in DEFAULT_PORTS)
            raise UsageError(f"Start the address with the server's protocol, not {parts.scheme}://. Use {choices}.")
        port = port or (443 if tls else DEFAULT_PORTS[protocol])
        if not parts.hostname or port is None:
            missing = "port" if parts.hostname else "host"
            raise UsageError(f"{text!r} names no {missing}. Write {protocol}://127.0.0.1:{port or 'PORT'}.")
        return cls(protocol, parts.hostname, port, parts.path, tls)

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.protocol}{'+tls' * self.tls}://{self.host_and_port}{self.path}"
