"""Print each new entry that serenebot finds, until Ctrl-C.

Usage: python3 consumer.py http://127.0.0.1:8201 secrets/api.token
"""
import json
import sys
import time
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

CONSUMER = "example"


def call(url: str, token: str, body: dict[str, str] | None = None) -> Any:
    data = json.dumps(body).encode() if body else None
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with urlopen(Request(url, data, headers), timeout=120) as response:
        return json.load(response)


def handle(event: dict[str, Any]) -> None:
    """An event can come twice, so a real application upserts by feed_url and the entry's key."""
    if event["type"] == "entry":
        entry = event["entry"]
        print(json.dumps([event["feed_url"], entry["key"], entry["title"]]), flush=True)


def consume(api: str, token: str) -> None:
    while True:
        try:
            page = call(f"{api}/v1/events?consumer={CONSUMER}&wait=30", token)
            for event in page["events"]:
                handle(event)
            # Only now, so that a crash above loses nothing.
            call(f"{api}/v1/events/ack", token, {"consumer": CONSUMER, "receipt": page["receipt"]})
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code not in (429, 503):
                sys.exit(json.load(error)["error"]["message"])
            print(f"{error}; trying again", file=sys.stderr)
            time.sleep(2)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    consume(sys.argv[1].rstrip("/"), Path(sys.argv[2]).read_text().strip())
