"""Run clang-tidy on every source of a build, skipping those that passed with the same content.

Usage: tidy.py BUILD [FILE or FOLDER ...]

Passes are remembered in the user's cache folder, so every checkout on a machine shares them.
"""
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "serenebot-tidy"
OWN_INCLUDE = re.compile(r'^#\s*include\s+"([^"]+)"', re.MULTILINE)


@dataclass
class Source:
    path: Path
    flags: list[str]


def clang_flags(command: str) -> list[str]:
    """The flags of a compile command, less its files and another version's compiled headers."""
    flags = []
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in ("-o", "-c", "-Xclang"):
            next(words)
        else:
            flags.append(word)
    return flags


def sources_of(build: Path) -> list[Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    return [
        Source(Path(entry["file"]), clang_flags(entry["command"]))
        for entry in entries
        if not Path(entry["file"]).is_relative_to(build)
    ]


def with_own_headers(source: Path) -> set[Path]:
    found = {source}
    unread = [source]
    while unread:
        path = unread.pop()
        for name in OWN_INCLUDE.findall(path.read_text(errors="replace")):
            headers = {place / name for place in (ROOT, path.parent) if (place / name).exists()}
            unread += headers - found
            found |= headers
    return found


@functools.cache
def tidy_version() -> bytes:
    return subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout


def fingerprint(source: Source) -> str:
    digest = hashlib.sha256(tidy_version())
    digest.update(shlex.join([str(source.path), *source.flags]).replace(str(ROOT), "").encode())
    rules = {path for folder in source.path.parents if (path := folder / ".clang-tidy").exists()}
    for path in sorted(with_own_headers(source.path) | rules):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def passes(source: Source) -> bool:
    stamp = CACHE / fingerprint(source)
    if stamp.exists():
        return True
    command = [TIDY, "--quiet", str(source.path), "--", *source.flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    sources = [
        source
        for source in sources_of(build)
        if any(source.path.is_relative_to(path) for path in wanted or [ROOT])
    ]
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(passes, sources))
    print(f"clang-tidy: {passed} of {len(sources)} files are clean")
    sys.exit(0 if sources and passed == len(sources) else 1)


if __name__ == "__main__":
    main()
