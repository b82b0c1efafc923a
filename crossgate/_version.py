"""Which crossgate this is. The version comes from git, when the package is installed."""

from functools import cache
from pathlib import Path

from crossgate._files import digest_of


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("crossgate")


@cache
def code_digest() -> str:
    """An editable install keeps its version through edits and pulls, and this does not."""
    files = Path(__file__).parent.rglob("*")
    return digest_of(sorted(file for file in files if file.suffix in (".py", ".toml")))
