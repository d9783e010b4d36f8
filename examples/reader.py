"""The backend of a small feed reader: users, their feeds and their entries, in SQLite."""
import argparse
import json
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


class Refused(Exception):
    """The bot will not do it, however often it is asked."""

    def __init__(self, error: Json) -> None:
        offers = [f"try {feed['url']} ({feed['title']})" for feed in error.get("feeds", [])]
        super().__init__("; ".join([error["message"], *offers]))
        self.code = error["code"]


class Bot:
    """Any node answers for the cluster, so a request that fails goes to the next."""

    def __init__(self, nodes: list[str], token: str) -> None:
        self.nodes = list(nodes)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, method: str, path: str, body: Json | None = None, **query: Any) -> Any:
        data = json.dumps(body).encode() if body else None
        while True:
            url = f"{self.nodes[0]}{path}?{urlencode(query)}"
            try:
                with urlopen(Request(url, data, self.headers, method=method), timeout=120) as got:
                    return json.load(got)
            except (OSError, HTTPException) as error:
                if isinstance(error, HTTPError) and error.code != 503:
                    raise Refused(json.load(error)["error"]) from None
                print(f"{self.nodes[0]}: {error}; trying again", file=sys.stderr)
                self.nodes.append(self.nodes.pop(0))
                time.sleep(1)


class Reader:
    """One for each thread."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.bot = Bot(options.api, Path(options.token).read_text().strip())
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
    def consume(index: int) -> None:
        Reader(options).consume(f"{index}/{options.workers}")

    workers = [threading.Thread(target=consume, args=(index + 1,), daemon=True)
               for index in range(options.workers)]
    for worker in workers:
        worker.start()
    while all(worker.is_alive() for worker in workers):
        time.sleep(1)
    sys.exit("a worker has failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", action="append", required=True, help="a node's URL; repeat it")
    parser.add_argument("--token", required=True, help="the file api.token")
    parser.add_argument("--database", default="reader.db")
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

    reader = Reader(options)
    if options.command == "subscribe":
        auth = json.loads(Path(options.auth).read_bytes()) if options.auth else None
        reader.subscribe(options.user, options.url, auth)
    elif options.command == "unsubscribe":
        reader.unsubscribe(options.user, options.url)
    elif options.command == "show":
        reader.show(options.user)
    elif options.command == "rebuild":
        reader.rebuild()
    else:
        work(options)


if __name__ == "__main__":
    try:
        main()
    except Refused as refusal:
        sys.exit(json.dumps(str(refusal)))
    except KeyboardInterrupt:
        sys.exit(130)
