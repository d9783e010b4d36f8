"""What becomes of what a publisher writes: its keys, its dates and its overlong fields."""
import contextlib
import email.utils
import json
import os
import signal
import time

from support import publisher
from support.process import wait_for
from support.publisher import MEGABYTE, Response
from support.scenario import Scenario

KEY = "limpet9082"
FAR_AHEAD = "Thu, 01 Jan 2037 00:00:00 GMT"


def rss(channel, **headers):
    return Response(body=f"<rss><channel>{channel}</channel></rss>".encode(), headers=headers)


def item(name, date=None):
    dated = f"<pubDate>{email.utils.formatdate(date)}</pubDate>" if date else ""
    return f"<item><guid isPermaLink='false'>{name}</guid><title>{name}</title>{dated}</item>"


class DateComparingServer:
    """Gives a date far ahead with its first answer, if it is told to, and true ones afterwards."""

    def __init__(self, errs):
        self.errs = errs
        self.items = item("first")
        self.modified = int(time.time()) - 60

    def post(self):
        self.items, self.modified = item("second") + self.items, int(time.time())

    def answer(self, headers):
        dates = {"Date": email.utils.formatdate(usegmt=True), "Last-Modified":
                 FAR_AHEAD if self.errs else email.utils.formatdate(self.modified, usegmt=True)}
        self.errs = False
        since = headers.get("if-modified-since")
        if since and email.utils.parsedate_to_datetime(since).timestamp() >= self.modified:
            return Response(304, headers={"Date": dates["Date"]})
        return rss(self.items, **dates)


class OneNode(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(2)
        self.site = self.web.origins[0]
        self.url = self.site + "/feed"
        [self.node] = self.make_cluster("a").nodes

    def import_line(self, **members):
        file = self.folder / "feeds.jsonl"
        file.write_text(json.dumps({"url": self.url, **members}))
        self.cluster.run("import", file)

    def events(self, kind):
        found, after = [], {}
        while (page := self.node.ask("GET", "/v1/events", **after)[1])["events"]:
            found += [event for event in page["events"] if event["type"] == kind]
            after = {"after": page["receipt"]}
        return found

    def backfill_by_id(self):
        return {event["entry"]["id"]: event["backfill"] for event in self.events("entry")}

    def wait_for_polls_of(self, url, count):
        since = time.time()
        wait_for("more polls", lambda: len(self.web.requests(url, since)) >= count)


class RepeatedKeys(OneNode):
    def check_that_only_entries_have_the_key(self, path, link):
        requests = self.folder / "requests.jsonl"
        self.cluster.sections["log"] = {"requests": str(requests)}
        self.node.command += ["--log-level", "debug"]
        self.cluster.start()
        url, post, icon = self.site + path, self.site + link("post"), self.site + link("icon")
        moved = self.web.origins[1] + link("moved")
        self.web.resources.update({
            post: publisher.redirect(moved), moved: publisher.page(link("picture")),
            icon: publisher.icon(), self.site + "/favicon.ico": publisher.icon(),
            url: rss(f"<title>Letters for {KEY}</title><link>{self.site}{link('home')}</link>"
                     f"<description>Kept at {url} for you</description>"
                     f"<image><url>{icon}</url></image><item><guid>{post}</guid></item>",
                     ETag=f'"{KEY}"')})
        name = self.cluster.run("subscribe", url, "--private")[0]["url"]
        wait_for("the image and the icon", lambda: self.events("image") and self.events("icon"))
        self.assertEqual([entry["url"] for entry in self.cluster.run("entries", name)], [post])

        self.web.resources[url] = Response(body=f"<html><link rel=feed href='{post}'>".encode())
        [feed] = wait_for("a failed poll", lambda: [
            row for row in self.cluster.run("feed", name) if row["last_error"]])
        commands = [["feeds"], ["feed", name], ["icon", name], ["hosts"], ["actors"], ["stats"],
                    *(["host", host] for host in self.web.hosts)]
        shown = {" ".join(words): json.dumps(self.cluster.run(*words)) for words in commands}
        for form in ("opml", "jsonl"):
            with contextlib.closing(self.node.send("GET", "/v1/export", format=form)) as connection:
                shown[form] = connection.getresponse().read().decode()
            self.assertIn(name, shown[form])
        shown.update({"the log": self.node.log(), "the request log": requests.read_text(),
                      "events": json.dumps(self.events("icon") + self.events("feed"))})
        self.assertEqual([place for place, text in shown.items() if KEY in text], [])
        self.assertIn('"page"', shown["the request log"])
        self.assertEqual((feed["title"], feed["site_url"]), ("Letters for …", self.site + "/"))
        self.cluster.run("icon", name, "--output", self.folder / "icon")
        self.assertEqual((self.folder / "icon").read_bytes(), publisher.ICON)

    def test_in_the_path(self):
        self.check_that_only_entries_have_the_key(f"/u/{KEY}/feed", lambda end: f"/u/{KEY}/{end}")

    def test_in_the_query(self):
        self.check_that_only_entries_have_the_key(f"/feed?key={KEY}",
                                                  lambda end: f"/{end}?key={KEY}")


class Imports(OneNode):
    def test_an_unchanged_feed_has_a_title_and_an_icon_and_its_next_post_is_news(self):
        feed = self.web.add_feed(self.url)
        home = self.web.origins[1]
        self.web.resources[home + "/favicon.ico"] = publisher.icon()
        self.cluster.start()
        self.import_line(etag='"1"', known_ids=["entry-1"], title="Tides", site_url=home + "/")
        self.wait_for_polls_of(self.url, 2)
        self.assertEqual({row["status"] for row in self.web.requests(self.url)}, {304})
        [shown] = self.cluster.run("feed", self.url)
        with self.subTest("title and site"):
            self.assertEqual((shown["title"], shown["site_url"]), ("Tides", home + "/"))
        feed.post()
        self.assertEqual(wait_for("the post", self.backfill_by_id), {"entry-2": False})
        self.assertEqual(wait_for("the icon", lambda: self.events("icon"))[0]["icon_url"],
                         home + "/favicon.ico")


class FutureDates(OneNode):
    def check_that_a_post_arrives(self, server):
        self.wait_for_polls_of(self.url, 1)
        server.post()
        self.wait_for_polls_of(self.url, 3)
        self.assertIn("second", self.backfill_by_id())
        self.assertEqual(self.web.requests(self.url)[-1]["status"], 304)

    def test_one_from_the_server_hides_no_entry(self):
        self.web.resources[self.url] = server = DateComparingServer(errs=True)
        self.cluster.start()
        self.subscribe(self.url)
        self.check_that_a_post_arrives(server)
        first, second = self.web.requests(self.url)[:2]
        self.assertEqual(second["headers"]["if-modified-since"], first["response_headers"]["Date"])

    def test_one_from_an_import_hides_no_entry(self):
        self.web.resources[self.url] = server = DateComparingServer(errs=False)
        self.cluster.start()
        self.import_line(last_modified=FAR_AHEAD)
        self.check_that_a_post_arrives(server)


class LongFeeds(OneNode):
    def test_no_field_passes_its_limit(self):
        long = "é" * (MEGABYTE // 2)
        link = f"{self.site}/{'x' * MEGABYTE}"
        self.web.resources[self.url] = rss(
            f"<title>{long}</title><link>{link}</link><image><url>{link}</url></image>" + "".join(
                f"<item><guid isPermaLink='false'>{long}{number}</guid><title>{long}</title>"
                f"<link>{link}{number}</link><author>{long}</author><comments>{link}</comments>"
                f"<enclosure url='{link}'/><enclosure url='/a.mp3' type='{long}'/></item>"
                for number in range(2)))
        self.cluster.start()
        feed = self.subscribe(self.url)
        events = self.events("entry")
        self.assertLess(len(json.dumps([feed, events], ensure_ascii=False).encode()), 60_000)
        self.assertEqual((feed["title"], feed["site_url"]), ("é" * 5000, None))
        first, second = (event["entry"] for event in events)
        self.assertNotEqual(first["id"], second["id"])
        self.assertEqual((first["title"], first["author"], first["url"]),
                         ("é" * 5000, "é" * 500, None))
        self.assertEqual([file["url"] for file in first["enclosures"]], [self.site + "/a.mp3"])
        self.assertIn("entry_shortened", self.node.log())

    def test_a_new_entry_dated_before_thousands_of_others_is_announced(self):
        def show(numbers):
            self.web.resources[self.url] = rss("".join(
                item(number, 1_500_000_000 + 3600 * number) for number in numbers))
            wait_for("the document", lambda: str(numbers[0]) in [
                entry["id"] for entry in self.node.ask(
                    "GET", "/v1/entries", url=self.url)[1].get("entries", [])])

        self.cluster.start()
        self.import_line()
        for start in range(0, 4000, 800):
            show([number for number in range(start, start + 800) if number != 7])
        show([7])
        self.assertIs(self.backfill_by_id().get("7"), True)

    def test_a_document_that_is_cut_off_while_it_is_stored_repeats_no_entry(self):
        def signal_parsers(number):
            for pid in self.node.children():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)

        def parse_a_little():
            signal_parsers(signal.SIGCONT)
            time.sleep(0.005)
            signal_parsers(signal.SIGSTOP)
            return self.node.ask("GET", "/v1/events", limit=1)[1]["events"]

        self.web.resources[self.url] = publisher.large_feed(20)
        self.cluster.start()
        self.import_line()
        wait_for("the first part", parse_a_little, every=0.005)
        self.assertIsNone(self.cluster.run("feed", self.url)[0]["title"])
        self.node.kill()
        self.cluster.start()
        wait_for("the whole document", lambda: self.cluster.run("feed", self.url)[0]["title"])
        ids = [event["entry"]["id"] for event in self.events("entry")]
        self.assertEqual((len(ids), len(set(ids))), (2000, 2000))
