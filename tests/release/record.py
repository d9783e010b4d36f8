"""Pins a release: has its binary write data, and notes what it answers and offers.

    SERENEBOT=RELEASED_BINARY /usr/bin/python3 tests/release/record.py OPENAPI_FILE VERSION

The result is a folder named for the version. Commit it, and never record that version again.
"""
import contextlib
import ctypes
import datetime
import json
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import offers
from bot import bot_and_web, clock_at, target, unpacked
from support import publisher
from support.process import wait_for
from support.publisher import Response
from web import (ACCOUNT, BEARER, BLOG, BUSY, DROPPED, EDITED, HOSTS, HUB, IMPORTED, JOURNAL, KEYED,
                 LINKING, MEMBERS, PACED_HOST, PATRONS, PAUSED, PAUSED_HOST, PORTAL, REGENERATED,
                 RETRYING, SHAKY, STRICT, TUNED, feeds, item, rss)

# Long past, so the real clock finds the data just as stale on any day that the tests run.
FIRST_DAY = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC).timestamp()
THIRD_DAY = FIRST_DAY + 2 * 86_400

SUBSCRIBED = [url for url in feeds() if url != IMPORTED]
PAGES = {BLOG + "/found.html": "found", BLOG + "/plain.html": "none",
         BLOG + "/missing.html": "gone", BLOG + "/private/2.html": "disallowed",
         PAUSED + "/retrying.html": "retrying", PAUSED + "/pending.html": "pending"}


@contextlib.contextmanager
def booted_at(moment):
    """A node knows that no days have passed since its last run, unless the machine has rebooted."""
    new_mounts, boot_id = 0x00020000, "/proc/sys/kernel/random/boot_id"
    assert ctypes.CDLL(None).unshare(new_mounts) == 0, "only root can record a release"
    with tempfile.NamedTemporaryFile("w") as file:
        print(uuid.uuid4(), file=file, flush=True)
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        subprocess.run(["mount", "--bind", file.name, boot_id], check=True)
        try:
            with clock_at(moment):
                yield
        finally:
            subprocess.run(["umount", boot_id], check=True)


def settle(bot):
    wait_for("the bot to be idle", lambda: bot.get("/v1/stats")["idle"], every=1)


def live_the_first_day(bot, sites):
    sites.resources[BLOG + "/changing"] = rss(
        item("edited", "Before the edit"), REGENERATED.replace("second", "first"), DROPPED)
    sites.resources[LINKING] = rss()
    for url in SUBSCRIBED:
        bot.post("/v1/feeds", {"url": url})
    bot.post("/v1/feeds",
             {"url": TUNED, "min_interval": "7h", "max_interval": "20h", "priority": "high"})
    bot.post("/v1/feeds", {"url": MEMBERS, "auth": ACCOUNT})
    bot.post("/v1/feeds", {"url": PATRONS, "auth": BEARER, "priority": "low"})
    bot.post("/v1/feeds", {"url": KEYED, "private": True})
    bot.post("/v1/pace", {"host": PACED_HOST, "gap": "20ms"})
    bot.post("/v1/capture", {"url": BLOG + "/changing", "for": "7d"})
    for url in BLOG + "/rss", JOURNAL + "/atom", SHAKY + "/gone":
        bot.wait_until("/v1/icon", url, bool)
    settle(bot)


def grant_the_lease(hub):
    """Gives its callback."""
    intent = hub.next_intent()
    assert hub.verify(intent, lease_seconds=intent.lease_seconds)
    return intent.callback


def hand_out_tokens(bot):
    """Gives one of each scope by the scope, which is its name too, and one that was removed."""
    def add(name, scope):
        return bot.post("/v1/tokens", {"name": name, "scope": scope})["token"]

    tokens = {scope: add(scope, scope) for scope in ("read", "app", "admin")}
    removed = add("removed", "admin")
    assert bot.request("DELETE", "/v1/tokens?name=removed")[0] == 200
    return {"tokens": tokens, "removed_tokens": [removed]}


def private_names(bot):
    return [feed["url"] for feed in bot.get("/v1/feeds")["feeds"] if feed["private"]]


def spoil_some_feeds(sites):
    sites.resources |= {
        BLOG + "/changing": rss(EDITED, REGENERATED),
        SHAKY + "/failing": Response(503, headers={"Retry-After": "86400"}),
        SHAKY + "/gone": Response(410),
        SHAKY + "/moved": Response(301, headers={"Location": PORTAL + "/new-home"}),
        STRICT + "/robots.txt": publisher.robots("User-agent: SereneReader\nDisallow: /\n"),
        BUSY + "/throttled": Response(429, headers={"Retry-After": "3600"}),
        PAUSED + "/retrying.html": Response(500),
    }


def live_the_third_day(bot, sites):
    for url in SUBSCRIBED + private_names(bot):
        bot.wait_until("/v1/feed", url, lambda feed: len(feed["recent_polls"]) > 1)
    # The third poll in a row confirms a move.
    for _ in range(2):
        bot.poll(SHAKY + "/moved")
    bot.get("/v1/preview", url=PORTAL + "/previewed")

    # The pause keeps these two pages, and the imported feed, unfinished for as long as it lasts.
    sites.resources[LINKING] = rss(RETRYING)
    bot.poll(LINKING)
    bot.wait_until("/v1/page", PAUSED + "/retrying.html", lambda page: page["attempts"])
    bot.post("/v1/pause", {"host": PAUSED_HOST})
    bot.post("/v1/import", IMPORTED)
    sites.resources[LINKING] = feeds()[LINKING]
    bot.poll(LINKING)
    for url, status in PAGES.items():
        bot.wait_until("/v1/page", url, lambda page: page["status"] == status)
    bot.post("/v1/keys/rotate")
    settle(bot)


def leave_events_unread(bot):
    """Gives a receipt that is yet to be acknowledged, with its events."""
    # A consumer that acknowledges nothing keeps every event from expiring.
    bot.get("/v1/events", consumer="idle")
    read = bot.get("/v1/events", consumer="app", limit=7)
    bot.post("/v1/events/ack", {"consumer": "app", "receipt": read["receipt"]})
    return bot.get("/v1/events", consumer="app", limit=9)


def questions(bot):
    yield from ("/v1/feeds", "/v1/hosts", "/v1/consumers", "/v1/keys", "/v1/events", "/v1/tokens")
    yield target("/v1/responses", url=BLOG + "/changing")
    yield target("/v1/export", format="urls")
    yield target("/v1/events", consumer="app")
    yield target("/v1/preview", url=PORTAL + "/previewed")
    paged = {"/v1/feeds": {}, "/v1/hosts": {}, "/v1/entries": {"url": BLOG + "/rss"}}
    for path, query in paged.items():
        yield target(path, **query, after=bot.get(path, **query, limit=2)["cursor"])
    for path in "/v1/feed", "/v1/entries", "/v1/icon", "/v1/icon/bytes":
        yield from (target(path, url=url) for url in [*feeds(), *private_names(bot)])
    yield from (target("/v1/page", url=url) for url in PAGES)
    yield from (target("/v1/host", host=host) for host in HOSTS)


def tour(receipt):
    """Each request and command whose JSON `questions` leaves out, for `Bot.perform`."""
    feed, host, file = BLOG + "/rss", HOSTS[0], "$FEEDS/rss.xml"
    return [
        *(["GET", path] for path in
          ("/v1", "/v1/stats", "/v1/actors", "/v1/nodes", "/v1/export", "/healthz", "/readyz")),
        *([name] for name in
          ("feeds", "hosts", "events", "consumers", "stats", "actors", "top", "nodes", "keys")),
        *([name, feed] for name in ("feed", "entries", "preview", "icon", "subscribe", "refresh")),
        ["page", BLOG + "/found.html"], ["host", host], ["feed", BLOG + "/unknown"],
        ["check", feed, "--allow-network", host + "/32"],
        *(["inspect", kind, file, "--url", feed] for kind in ("feed", "page", "robots")),
        ["inspect", "opml", "$FEEDS/list.opml"], ["import", "$FEEDS/list.opml"],
        ["POST", "/v1/import", feed + "\nftp://refused.example/"],
        *(["POST", "/v1/feeds", {"url": url}] for url in
          (feed, BLOG + "/plain.html", BUSY + "/new", PAUSED + "/new", STRICT + "/new")),
        ["POST", "/v1/refresh", {"url": feed}],
        ["PATCH", "/v1/feed", {"url": feed, "min_interval": "8h", "priority": "low"}],
        ["set", feed, "--max-interval", "1d"], ["export", "--format", "jsonl"],
        ["POST", "/v1/feeds", {"url": MEMBERS, "auth": ACCOUNT}], ["subscribe", KEYED, "--private"],
        ["POST", "/v1/import", json.dumps({"url": PAUSED + "/listed", "etag": '"1"'})],
        ["GET", target("/v1/forecast", url=feed)],
        ["GET", target("/v1/events", consumer="app", partition="1/1")],
        ["POST", "/v1/capture", {"url": feed, "for": "1h"}], ["capture", feed],
        ["responses", BLOG + "/changing"],
        ["POST", "/v1/pace", {"host": host, "gap": "10ms"}], ["pace", host],
        ["POST", "/v1/tokens", {"name": "one", "scope": "read"}],
        ["tokens", "add", "two", "--scope", "app"], ["tokens"],
        ["DELETE", "/v1/tokens?name=one"], ["tokens", "remove", "two"],
        ["POST", "/v1/reload"], ["reload"], ["wait"], ["POST", "/v1/wait", {"timeout": "1m"}],
        ["POST", "/v1/events/ack", {"consumer": "app", "receipt": receipt}],
        ["POST", "/v1/consumers/seek", {"name": "app", "time": "2h"}],
        ["consumers", "seek", "app", "now"],
        ["DELETE", "/v1/consumers?name=app"], ["consumers", "remove", "idle"],
        ["POST", "/v1/pause", {"host": host, "for": "2h"}], ["pause", host],
        ["POST", "/v1/resume", {"host": host}], ["resume", host],
        ["DELETE", target("/v1/feeds", url=feed)], ["unsubscribe", BLOG + "/rdf"],
        ["POST", "/v1/backup", {"dir": "$FOLDER/one"}], ["backup", "$FOLDER/two"],
        ["POST", "/v1/keys/rotate"], ["keys", "rotate"],
        ["POST", "/v1/drain", {"name": "c"}], ["drain", "c"],
    ]


def save(file, value):
    file.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def record(release, name, nodes):
    with bot_and_web(nodes) as (bot, sites):
        with booted_at(FIRST_DAY):
            bot.start()
            live_the_first_day(bot, sites)
            given = {"callback": grant_the_lease(sites.resources[HUB]), **hand_out_tokens(bot)}
            bot.stop()
        spoil_some_feeds(sites)
        with booted_at(THIRD_DAY):
            bot.start()
            live_the_third_day(bot, sites)
            outstanding = leave_events_unread(bot)
            answers = {question: bot.get(question) for question in questions(bot)}
            folders = ["secrets", *nodes]
            if not bot.etcd:
                bot.post("/v1/backup", {"dir": str(bot.folder / "backup")})
                folders.append("backup")
            assert not any(bot.stop())
        (bot.secrets / "ca.key").unlink()
        bot.pack(release / f"{name}.tar.xz", folders)
        if bot.etcd:
            save(release / "etcd.json", bot.dump_etcd())
        save(release / f"{name}.json", {"reopen_at": THIRD_DAY + 600, "outstanding": outstanding,
                                        **given, "answers": answers})


def record_offers(release):
    with unpacked(release, "cluster") as (bot, _, recorded), booted_at(recorded["reopen_at"]):
        bot.start()
        save(release / "offers.json", {
            "help": sorted(offers.in_help()),
            "metrics": sorted(offers.in_metrics(bot.get("/metrics"))),
            "operations": bot.get("/v1"),
            "tour": [{"step": step, "gives": sorted(offers.in_json(bot.perform(step)))}
                     for step in tour(recorded["outstanding"]["receipt"])]})


def main(openapi_file, version):
    release = Path(__file__).parent / version
    release.mkdir()
    shutil.copy(openapi_file, release / "openapi.yaml")
    record(release, "node", "a")
    record(release, "cluster", "abc")
    record_offers(release)


if __name__ == "__main__":
    main(*sys.argv[1:])
