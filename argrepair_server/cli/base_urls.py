"""The variables that point an agent at its models, and what `argrepair run` puts in them."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from yarl import URL

from . import UsageError
from .addresses import read_url

LOOPBACK = "127.0.0.1"
_OLLAMA_PORT = 11434
_MAX_ENV_FILE = 1 << 20


class Provider(NamedTuple):
    variable: str
    default: str
    rivals: tuple[str, ...] = ()
    """Variables that some libraries read only if `variable` is not set."""


PROVIDERS = {
    "openai": Provider("OPENAI_BASE_URL", "https://api.openai.com/v1", ("OPENAI_API_BASE",)),
    "anthropic": Provider(
        "ANTHROPIC_BASE_URL", "https://api.anthropic.com", ("ANTHROPIC_API_BASE", "ANTHROPIC_API_URL")
    ),
    "ollama": Provider("OLLAMA_HOST", f"http://{LOOPBACK}:{_OLLAMA_PORT}"),
    "gemini": Provider("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
}


def upstream_of(api: str, environment: Mapping[str, str], folder: Path) -> URL:
    """Where the agent's requests go without argrepair. Raises UsageError if that is not certain."""
    provider = PROVIDERS[api]
    if text := environment.get(provider.variable, "").strip():
        return read_url(provider.variable, _ollama_url(text) if api == "ollama" else text)
    # Our variable would outrank these, and send another server's key to the default.
    for rival in provider.rivals:
        if environment.get(rival):
            raise UsageError(f"{rival} is set")
    if file := _env_file_with((provider.variable, *provider.rivals), folder, environment.get("HOME")):
        raise UsageError(f"{file} has a base URL for that API")
    return URL(provider.default)


def _ollama_url(text: str) -> str:
    """Ollama's clients take a host or a port alone."""
    if "://" in text:
        return text
    address, slash, path = text.partition("/")
    port = "" if re.search(r":\d+$", address) else f":{_OLLAMA_PORT}"
    return f"http://{LOOPBACK if address.startswith(':') else ''}{address}{port}{slash}{path}"


def _env_file_with(names: tuple[str, ...], folder: Path, home: str | None) -> Path | None:
    """A file that an agent may load, and that sets one of the variables."""
    setting = re.compile(rf"^[ \t]*(export[ \t]+)?({'|'.join(names)})[ \t]*[=:]".encode(), re.MULTILINE)
    for place in (folder, *folder.parents, *([Path(home)] if home else [])):
        for file in (place / ".env", place / ".env.local", place / ".gemini" / ".env"):
            with contextlib.suppress(OSError):
                if file.is_file():  # a password manager's may be a pipe
                    with file.open("rb") as lines:
                        if setting.search(lines.read(_MAX_ENV_FILE)):
                            return file
    return None


def stand_in(upstream: URL, port: int) -> str:
    """The same URL with the gateway's origin."""
    url = str(upstream.with_scheme("http").with_host(LOOPBACK).with_port(port))
    return url if upstream.query_string else url.rstrip("/")


def past_the_proxy(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep an agent from sending its requests for loopback, keys and all, to a proxy."""
    if not any(
        value and name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name, value in environment.items()
    ):
        return {}
    either = environment.get("no_proxy") or environment.get("NO_PROXY")
    lists = {name: environment.get(name) or either for name in ("no_proxy", "NO_PROXY")}
    return {name: f"{hosts},{LOOPBACK}" if hosts else LOOPBACK for name, hosts in lists.items() if hosts != "*"}
