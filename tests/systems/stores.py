"""Polls with the installed program, and checks that it can open what other systems stored.

Usage: stores.py write FOLDER | stores.py read FOLDER...
"""
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sample_site import sample_site

ENTRIES = 3


def serenebot(folder, *words):
    done = subprocess.run(["serenebot", "--json", *words], cwd=folder, capture_output=True,
                          text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def write(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with sample_site() as feed:
        events = serenebot(folder, "run", "--once", "--allow-network", "127.0.0.1", feed)
    assert sum(event["type"] == "entry" for event in events) == ENTRIES, events
    assert list(folder.rglob("*.sst")), "the store has no tables, whose format is what differs"


def read(folder):
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(folder, scratch, dirs_exist_ok=True)
        with subprocess.Popen(["serenebot", "--json", "--log-level", "warn", "node"], cwd=scratch,
                              stdout=subprocess.PIPE) as node:
            try:
                assert node.stdout.readline(), "the node did not start"
                [feed] = serenebot(scratch, "feeds")
                assert len(serenebot(scratch, "entries", feed["url"])) == ENTRIES
                events = serenebot(scratch, "events")
                assert sum(event["type"] == "entry" for event in events) == ENTRIES, events
            finally:
                node.terminate()
    print(f"The store of {folder.name} is whole.")


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        {"write": write, "read": read}[sys.argv[1]](Path(argument))
