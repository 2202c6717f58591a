"""What the outside checks share: a simulator on loopback, and a way to compare."""

import json
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Console:
    binary: Path
    folder: Path
    settings: dict[str, str]

    @property
    def port(self) -> int:
        return urlsplit(self.settings["url"]).port or 443

    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.folder / "ca.pem")

    def apply(self, tool: str, **arguments: object) -> None:
        """Runs one of our write tools, with no settings but the simulator's."""
        environment = {
            "HOME": str(self.folder),
            "UNIFI_URL": self.settings["url"],
            "UNIFI_CERT_SHA256": self.settings["cert_sha256"],
            "UNIFI_USERNAME": self.settings["username"],
            "UNIFI_PASSWORD": self.settings["password"],
            "UNIFI_PASSWORD_WRITES": "true",
        }
        command = [str(self.binary), "call", tool, json.dumps(arguments | {"confirm": True})]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
        if run.returncode != 0:
            sys.exit(f"FAIL {tool}: {run.stdout}{run.stderr}")


@contextmanager
def simulate(*flags: str) -> Iterator[Console]:
    """Starts the binary that the command line names, and stops it afterwards."""
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} PATH_TO_UNIFI_MCP")
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "simulate", "--json", "--write-ca", f"{folder}/ca.pem", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout is not None
                yield Console(binary, Path(folder), json.loads(process.stdout.readline()))
            finally:
                process.terminate()


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"FAIL {what}: found {found!r}, wanted {wanted!r}")
    print(f"ok   {what}")
