"""A simulated console on loopback, and the settings that point each server at it."""

import json
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from programs import SERVER
from results import Traffic, expect

HOST = "127.0.0.1"
SITE_API = "/proxy/network/api/s/default/"


@dataclass(frozen=True)
class Size:
    name: str
    devices: int
    clients: int


SMALL, LARGE = Size("small", 10, 50), Size("large", 500, 10_000)
SIZES = {size.name: size for size in (SMALL, LARGE, Size("huge", 5_000, 100_000))}


class Console:
    def __init__(self, home: Path, settings: dict[str, str]) -> None:
        self.home, self.settings = home, settings
        self.port = urlsplit(settings["url"]).port
        self.connection = HTTPSConnection(HOST, self.port, context=ssl.create_default_context(cafile=home / "ca.pem"))

    def fetch(self, path: str, change: dict[str, str] | None = None) -> bytes:
        """A bare request, which is a PUT if it has a change."""
        headers = {"X-API-Key": self.settings["api_key"], "Content-Type": "application/json"}
        method, body = ("PUT", json.dumps(change).encode()) if change else ("GET", None)
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        expect(path, response.status, 200)
        return response.read()

    def rows(self, route: str) -> list[dict[str, Any]]:
        return list(json.loads(self.fetch(SITE_API + route))["data"])

    def stats(self) -> dict[str, int]:
        return dict(json.loads(self.fetch("/simulator/stats")))

    def traffic(self) -> Traffic:
        stats = self.stats()
        return Traffic(stats["requests"], stats["bytes_sent"] + stats["bytes_received"])

    @property
    def log(self) -> Path:
        return self.home / "audit.jsonl"

    def our_environment(self) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "MCP_UNIFI_AUDIT_PATH": str(self.log),
            "UNIFI_URL": self.settings["url"],
            "UNIFI_CERT_SHA256": self.settings["cert_sha256"],
            "UNIFI_API_KEY": self.settings["api_key"],
        }

    def peer_environment(self) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "UNIFI_HOST": HOST,
            "UNIFI_PORT": str(self.port),
            "UNIFI_USERNAME": self.settings["username"],
            "UNIFI_PASSWORD": self.settings["password"],
            "UNIFI_VERIFY_SSL": "true",
            "SSL_CERT_FILE": str(self.home / "ca.pem"),
            "UNIFI_NETWORK_WEBSOCKET_ENABLED": "false",
        }


@contextmanager
def simulate(folder: Path, size: Size, *flags: str) -> Iterator[Console]:
    home = Path(tempfile.mkdtemp(dir=folder))
    command = [str(SERVER), "simulate", "--json", f"--write-ca={home / 'ca.pem'}", *flags]
    command += [f"--devices={size.devices}", f"--clients={size.clients}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout is not None
            yield Console(home, json.loads(process.stdout.readline()))
        finally:
            process.terminate()
