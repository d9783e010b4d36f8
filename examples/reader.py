"""The backend of a small feed reader: users, their feeds and their entries, in SQLite."""
import argparse
import json
import math
import os
import queue
import re
import sqlite3
import sys
import threading
import time
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

CONSUMER = "reader"
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS feeds (url TEXT PRIMARY KEY, title TEXT, status TEXT);
CREATE TABLE IF NOT EXISTS follows (user TEXT, feed TEXT, PRIMARY KEY (user, feed));
CREATE TABLE IF NOT EXISTS entries (
    feed TEXT, key TEXT, title TEXT, url TEXT, html TEXT, image TEXT, backfill INTEGER,
    PRIMARY KEY (feed, key));
"""
Json = dict[str, Any]


class Fatal(Exception):
    """Nothing will work until the user has done what it says."""


class Refused(Exception):
    """The bot will not do it, however often it is asked."""

    def __init__(self, error: Json) -> None:
        offers = [f"try {feed['url']} ({feed['title']})" for feed in error.get("feeds", [])]
        super().__init__("; ".join([error["message"], *offers]))
        self.code = error["code"]


class Bot:
    """Any node answers for the cluster, so a request that fails goes to the next."""

    def __init__(self, nodes: list[str], token: str, patience: float) -> None:
        self.nodes = list(nodes)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.patience = patience

    def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Any:
        data = json.dumps(body).encode() if body else None
        deadline = time.monotonic() + self.patience
        failed = set()
        while True:
            node = self.nodes[0]
            try:
                return self.send(Request(f"{node}{path}?{urlencode(query)}", data, self.headers,
                                         method=method))
            except (OSError, HTTPException) as error:
                failed.add(node)
                if time.monotonic() >= deadline and failed == set(self.nodes):
                    raise Fatal(f"No node has answered ({node}: {error}); "
                                "check --api, and that the nodes are running.") from None
                print(f"{node}: {error}; trying again", file=sys.stderr)
                self.nodes.append(self.nodes.pop(0))
                time.sleep(1)
            except ValueError:
                raise Fatal(f"{node} is not the bot's API; give --api the address of a node's "
                            "api listener.") from None

    def send(self, request: Request) -> Any:
        try:
            with urlopen(request, timeout=120) as answer:
                return json.load(answer)
        except HTTPError as error:
            from_proxy = error.headers.get_content_type() != "application/json"
            if error.code == 503 or (from_proxy and error.code in (502, 504)):
                raise
            match json.load(error):
                case {"error": {"code": "unauthorized" | "forbidden"}}:
                    raise Fatal("The token is wrong, revoked or of too narrow a scope; give "
                                "--token a file with one from `serenebot tokens add`.") from None
                case {"error": {"code": _, "message": _} as refusal}:
                    raise Refused(refusal) from None
            raise ValueError from None


def read_token(file: str) -> str:
    token = Path(file).read_bytes().strip()
    if not re.fullmatch(rb"[!-~]+", token):
        raise Fatal(f"{file} holds no token; give --token a file such as api.token.")
    return token.decode()


def read_auth(file: str) -> Any:
    try:
        return json.loads(Path(file).read_bytes())
    except ValueError:
        raise Fatal(f"{file} is not JSON; give --auth a file with credentials in JSON.") from None


class Reader:
    """One for each thread."""

    def __init__(self, options: argparse.Namespace) -> None:
        patience = math.inf if options.command == "work" else options.patience
        self.bot = Bot(options.api, read_token(options.token), patience)
        self.db = sqlite3.connect(options.database, timeout=60)
        self.db.executescript(SCHEMA)

    def subscribe(self, user: str, url: str, auth: Json | None = None) -> None:
        """However many users follow a feed, the bot has one subscription."""
        feed = self.bot.call("POST", "/v1/feeds", {"url": url, "auth": auth})
        with self.db:
            self.db.execute("INSERT OR IGNORE INTO follows VALUES (?, ?)", (user, feed["url"]))
        self.fetch_back_entries(self.update_feed(feed["url"]) or feed["url"])

    def unsubscribe(self, user: str, url: str) -> None:
        with self.db:
            self.db.execute("DELETE FROM follows WHERE user = ? AND feed = ?", (user, url))
        if not self.db.execute("SELECT 1 FROM follows WHERE feed = ?", (url,)).fetchone():
            self.drop_feed(url)

    def drop_feed(self, url: str) -> None:
        try:
            self.bot.call("DELETE", "/v1/feeds", url=url)
        except Refused as refusal:
            if refusal.code != "not_found":
                raise
        with self.db:
            self.db.execute("DELETE FROM feeds WHERE url = ?", (url,))
            self.db.execute("DELETE FROM entries WHERE feed = ?", (url,))

    def look_up(self, url: str) -> Json | None:
        try:
            feed: Json = self.bot.call("GET", "/v1/feed", url=url)
        except Refused as refusal:
            if refusal.code != "not_found":
                raise
            return None
        return None if feed["wanted_by"] == "mirror" else feed

    def update_feed(self, url: str) -> str | None:
        """Takes a new title, and merges a feed that has turned out to be another.

        It asks the bot, since an event may be old. Gives the feed's name, if it is subscribed.
        """
        feed = self.look_up(url)
        if not feed:
            return None
        other = self.look_up(feed["same_as"]) if feed["same_as"] else None
        if other and not other["same_as"]:
            with self.db:
                for table in ("follows", "entries"):
                    self.db.execute(
                        f"UPDATE OR REPLACE {table} SET feed = :same_as WHERE feed = :url", feed)
            self.drop_feed(url)
            feed = other
        with self.db:
            self.db.execute("INSERT OR REPLACE INTO feeds VALUES (:url, :title, :status)", feed)
        return str(feed["url"])

    def save_entry(self, feed_url: str, entry: Json, backfill: bool) -> None:
        """An event can come twice, so this inserts or replaces."""
        self.db.execute(
            """INSERT INTO entries
               VALUES (:feed, :key, :title, :url, :content_html, :image_url, :old)
               ON CONFLICT DO UPDATE SET title = :title, url = :url, html = :content_html,
                                         image = coalesce(:image_url, image)""",
            {**entry, "feed": feed_url, "old": backfill})

    def fetch_back_entries(self, feed_url: str) -> None:
        cursor = ""
        while cursor is not None:
            page = self.bot.call("GET", "/v1/entries", url=feed_url, after=cursor)
            with self.db:
                for entry in page["entries"]:
                    self.save_entry(feed_url, entry, backfill=True)
            cursor = page["cursor"]

    def rebuild(self) -> None:
        """Restores feeds and entries from what the users follow, as after a restored backup."""
        for (url,) in self.db.execute("SELECT DISTINCT feed FROM follows").fetchall():
            try:
                if not self.look_up(url):
                    self.bot.call("POST", "/v1/feeds", {"url": url})
                self.fetch_back_entries(self.update_feed(url) or url)
            except Refused as refusal:
                print(json.dumps([url, str(refusal)]), file=sys.stderr)
        # The log also has the entries that their feeds no longer list.
        self.bot.call("POST", "/v1/consumers/seek", {"name": CONSUMER, "time": "365d"})

    def handle(self, event: Json) -> None:
        if event["type"] == "feed":
            self.update_feed(event["feed_url"])
        with self.db:
            if event["type"] == "entry":
                self.save_entry(event["feed_url"], event["entry"], event["backfill"])
            elif event["type"] == "image":
                self.db.execute("""UPDATE entries SET image = :image_url
                                   WHERE feed = :feed_url AND key = :entry_key""", event)

    def consume(self, partition: str) -> None:
        while True:
            page = self.bot.call("GET", "/v1/events", consumer=CONSUMER, partition=partition,
                                 wait=30)
            for event in page["events"]:
                self.handle(event)
            # Only now, so that a crash above loses nothing.
            self.bot.call("POST", "/v1/events/ack",
                          {"consumer": CONSUMER, "receipt": page["receipt"]})

    def show(self, user: str) -> None:
        for row in self.db.execute(
                """SELECT feeds.title, entries.title, entries.url, backfill
                   FROM follows JOIN feeds ON feeds.url = follows.feed JOIN entries USING (feed)
                   WHERE user = ? ORDER BY entries.rowid""", (user,)):
            print(json.dumps(dict(zip(["feed", "title", "url", "backfill"], row))))


def work(options: argparse.Namespace) -> None:
    """A feed is always in the same partition, so its events stay in order."""
    failures: queue.Queue[Exception] = queue.Queue()

    def consume(index: int) -> None:
        try:
            Reader(options).consume(f"{index}/{options.workers}")
        except Exception as failure:
            failures.put(failure)

    for index in range(options.workers):
        threading.Thread(target=consume, args=(index + 1,), daemon=True).start()
    raise failures.get()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", action="append", required=True, help="a node's URL; repeat it")
    parser.add_argument("--token", required=True, help="the file api.token")
    parser.add_argument("--database", default="reader.db")
    parser.add_argument("--patience", type=float, default=60, metavar="SECONDS",
                        help="how long to keep trying the nodes (60); work never gives up")
    commands = parser.add_subparsers(dest="command", required=True)
    for name in ("subscribe", "unsubscribe"):
        command = commands.add_parser(name)
        command.add_argument("user")
        command.add_argument("url")
    commands.choices["subscribe"].add_argument("--auth", help="a file with credentials in JSON")
    commands.add_parser("show", help="print a user's entries").add_argument("user")
    commands.add_parser("work", help="read events until Ctrl-C").add_argument("workers", type=int)
    commands.add_parser("rebuild", help="fetch all feeds and entries from the bot again")
    options = parser.parse_args()
    if not all(url.startswith(("http://", "https://")) for url in options.api):
        parser.error("--api takes a URL, such as http://127.0.0.1:8201")
    if options.command == "work" and options.workers < 1:
        parser.error("the number of workers must be 1 or more")
    return options


def run(options: argparse.Namespace) -> None:
    reader = Reader(options)
    if options.command == "subscribe":
        auth = read_auth(options.auth) if options.auth else None
        reader.subscribe(options.user, options.url, auth)
    elif options.command == "unsubscribe":
        reader.unsubscribe(options.user, options.url)
    elif options.command == "show":
        reader.show(options.user)
    elif options.command == "rebuild":
        reader.rebuild()
    else:
        work(options)


def main() -> None:
    options = parse_options()
    try:
        run(options)
        print(end="", flush=True)
    except Fatal as failure:
        sys.exit(str(failure))
    except Refused as refusal:
        sys.exit(json.dumps(str(refusal)))
    except sqlite3.Error as error:
        sys.exit(f"Cannot use the database {options.database}: {error}.")
    except OSError as error:
        if error.filename is not None:
            sys.exit(f"Cannot read {error.filename}: {error.strerror}.")
        # Python would try to write the rest of the output as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141 if isinstance(error, BrokenPipeError) else f"Cannot go on: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
