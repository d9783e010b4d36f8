"""Today's binary against the data and the interface of the release that $RELEASE names."""
import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlsplit

import offers
import retired
import web
from bot import clock_at, target, unpacked
from support.cluster import serenebot
from support.process import wait_for
from support.sanitisers import no_reports

HERE = Path(__file__).resolve().parent
RELEASE = HERE / os.environ.get("RELEASE", "0.2.0")
OFFERED = json.loads((RELEASE / "offers.json").read_bytes())
EVENT_TYPES = {"entry", "image", "icon", "feed"}
SETTINGS = "min_interval", "max_interval", "priority", "private"

# Prose, opaque tokens and passing state: these members must be there, but may say something else.
MAY_DIFFER = {"message", "next_poll_reason", "waiting_for", "pause_reason", "receipt", "cursor",
              "node", "queued", "lag"}


def by_feed(events):
    """Events have an order only within a feed, and those of a new type are left out."""
    return sorted((event for event in events if event["type"] in EVENT_TYPES),
                  key=lambda event: event["feed_url"])


def differences(released, today, at=""):
    """Today's answer may have more members than the released one, and must otherwise match."""
    if isinstance(released, dict) and isinstance(today, dict):
        at += "(private)" if released.get("private") else ""
        for name, value in released.items():
            if name not in today:
                yield f"{at}.{name} is missing"
            elif name == "events":
                yield from differences(by_feed(value), by_feed(today[name]), f"{at}.{name}")
            elif name not in MAY_DIFFER:
                yield from differences(value, today[name], f"{at}.{name}")
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for number, pair in enumerate(zip(released, today)):
            yield from differences(*pair, f"{at}[{number}]")
    elif released != today:
        yield f"{at} was {released!r} and is {today!r}"


class ReleaseTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.enterContext(no_reports())

    def unpack(self, name):
        self.bot, self.sites, self.recorded = self.enterContext(unpacked(RELEASE, name))
        self.answers = self.recorded["answers"]
        self.feeds = {feed["url"]: feed for feed in self.answers["/v1/feeds"]["feeds"]}
        # 0.1.0 wrongly left a feed that had moved out of its new host's count.
        for feed in self.feeds.values() if RELEASE.name == "0.1.0" else []:
            old, new = (urlsplit(feed[member]).hostname for member in ("url", "fetch_url"))
            if new != old and f"/v1/host?host={new}" in self.answers:
                self.answers[f"/v1/host?host={new}"]["feeds"] += 1

    def start_soon_after(self):
        """With the clock set back to minutes after the recording, when nothing had expired."""
        self.enterContext(clock_at(self.recorded["reopen_at"]))
        self.bot.start()

    def assert_matches(self, released, today):
        self.assertEqual(retired.without(differences(released, today), RELEASE.name), [])

    def assert_offers(self, released, today):
        self.assertEqual(retired.without(sorted(set(released) - today), RELEASE.name), [],
                         "these are no longer offered")

    def check_the_tokens(self):
        for scope, token in self.recorded.get("tokens", {}).items():
            def status(*request):
                return self.bot.request(*request, token=token)[0]

            wait_for(f"the token {scope} to work", lambda: status("GET", "/v1/feeds") == 200)
            self.assertEqual(status("GET", target("/v1/preview", url=web.BLOG + "/rss")) == 403,
                             scope == "read")
            self.assertEqual(status("GET", "/v1/tokens"), 200 if scope == "admin" else 403)
        self.check_the_removed_tokens()

    def check_the_removed_tokens(self):
        for token in self.recorded.get("removed_tokens", []):
            self.assertEqual(self.bot.request("GET", "/v1/feeds", token=token)[0], 401)

    def revise_feeds(self, **changes):
        for resource in self.sites.resources.values():
            if isinstance(resource, web.Feed):
                vars(resource).update(changes)

    def announced(self):
        """The feed and title of each entry event since the recording."""
        def entries(answer):
            return [(event["feed_url"], event["entry"]["title"], event["at"])
                    for event in answer["events"] if event["type"] == "entry"]

        today = entries(self.bot.get("/v1/events"))
        for event in entries(self.answers["/v1/events"]):
            self.assertIn(event, today)
            today.remove(event)
        return [(url, title) for url, title, _ in today]

    def check_only_news_is_announced(self, urls):
        def refresh():
            return {self.bot.post("/v1/refresh", {"url": url})["title"] for url in urls}

        for title, has_news in ("Parsed anew", False), ("With news", True):
            self.revise_feeds(title=title, has_news=has_news)
            wait_for(f"every feed's title to be {title!r}", lambda: refresh() == {title}, every=0.5)
            self.assertCountEqual(self.announced(), [(url, web.NEWS) for url in urls if has_news])


class SoonAfter(ReleaseTest):
    def test_one_node_carries_on(self):
        self.unpack("node")
        self.check_it_carries_on()

    def test_a_backup_carries_on(self):
        self.unpack("node")
        self.bot.nodes[0].data = self.bot.folder / "backup/a"
        self.check_it_carries_on()

    def test_a_cluster_carries_on(self):
        self.unpack("cluster")
        self.check_it_carries_on()

    def test_a_cluster_with_an_empty_etcd_carries_on(self):
        self.unpack("cluster")
        self.bot.etcd.wipe()
        self.bot.etcd.start()
        if RELEASE.name == "0.2.0":  # which kept a cluster's tokens nowhere else
            del self.recorded["tokens"], self.answers["/v1/tokens"]
        self.check_it_carries_on()

    def test_tokens_outlast_the_loss_of_etcd_once_the_cluster_is_upgraded(self):
        self.unpack("cluster")
        self.start_soon_after()
        self.bot.stop()
        self.bot.etcd.wipe()
        for file in self.bot.secrets.glob("*.tokens"):
            file.unlink()
        self.bot.start()
        self.check_the_tokens()
        self.assertCountEqual(self.bot.get("/v1/export", format="urls").split(), self.feeds)

    def test_a_cluster_that_lost_its_disks_has_what_operators_set_from_etcd(self):
        self.unpack("cluster")
        self.bot.sections["cluster"]["give_up_after"] = "1s"
        for node in self.bot.nodes:
            node.wipe()
        self.start_soon_after()
        self.assertCountEqual(self.bot.get("/v1/export", format="urls").split(), self.feeds)
        self.assertRegex(self.bot.get("/v1/host", host=web.PAUSED_HOST)["paused_until"], "^9999")
        for url, feed in self.feeds.items():
            settings = {name: feed[name] for name in SETTINGS if name in feed}
            self.assert_matches(settings, self.bot.get("/v1/feed", url=url))
            if feed.get("private"):
                self.bot.wait_until("/v1/entries", url, lambda answer: answer["entries"])
        paced = target("/v1/host", host=web.PACED_HOST)
        self.assertEqual(self.bot.get(paced)["gap"], self.answers[paced].get("gap"))
        self.check_the_tokens()

    def check_it_carries_on(self):
        self.start_soon_after()
        self.assert_matches(self.answers, {each: self.bot.get(each) for each in self.answers})
        self.assertEqual(self.sites.requests(), [])
        self.check_the_receipt()
        self.check_the_next_request()
        self.check_the_tokens()
        self.check_the_lease()
        self.check_only_news_is_announced([
            url for url, feed in self.feeds.items()
            if feed["status"] == "active" and feed["last_poll_at"]])
        self.check_the_unfinished_work()

    def assert_unread(self, consumer, events):
        """The lag is held to today's events, since it would count those of a new type too."""
        today = self.bot.get("/v1/events", consumer=consumer)
        self.assert_matches({"events": events}, today)
        lags = {row["name"]: row["lag"] for row in self.bot.get("/v1/consumers")["consumers"]}
        self.assertEqual(lags[consumer], len(today["events"]))

    def check_the_receipt(self):
        outstanding = self.recorded["outstanding"]
        unread = self.answers["/v1/events?consumer=app"]["events"]
        self.assert_unread("app", unread)
        self.bot.post("/v1/events/ack", {"consumer": "app", "receipt": outstanding["receipt"]})
        self.assert_unread("app", [event for event in unread if event not in outstanding["events"]])
        self.assert_unread("idle", self.answers["/v1/events"]["events"])

    def check_the_next_request(self):
        self.assertEqual(self.bot.poll(web.BLOG + "/rss")["recent_polls"][-1]["status"], 304)
        [key] = [key for key in self.answers["/v1/keys"]["keys"] if key["state"] == "signing"]
        self.assertIn(key["key_id"], self.sites.requests()[0]["headers"]["signature-input"])

    def check_the_lease(self):
        if callback := self.recorded.get("callback"):
            hub = self.sites.resources[web.HUB]
            self.assertEqual(hub.call_back("POST", callback, b"<rss/>")[0], 202)
            wait_for("the poll that the push earns", lambda: self.sites.requests(web.PUSHED))
            self.assertEqual(hub.intents, [])

    def check_the_unfinished_work(self):
        self.bot.post("/v1/resume", {"host": web.PAUSED_HOST})
        self.bot.wait_until("/v1/entries", web.IMPORTED, lambda answer: answer["entries"])
        for page in "/pending.html", "/retrying.html":
            self.bot.wait_until("/v1/page", web.PAUSED + page, lambda page: page["image_url"])

    def test_every_route_member_and_metric_is_still_given(self):
        self.unpack("cluster")
        self.start_soon_after()
        self.assert_offers(OFFERED["metrics"], offers.in_metrics(self.bot.get("/metrics")))
        released = OFFERED["operations"]
        self.assert_offers(offers.in_operations(released, released),
                           offers.in_operations(self.bot.get("/v1"), released))
        for each in OFFERED["tour"]:
            with self.subTest(each["step"]):
                answer = self.bot.perform(each["step"])
                about = "private" if '"private": true' in json.dumps(answer) else ""
                self.assert_offers([about + sentence for sentence in each["gives"]],
                                   offers.in_json(answer, about))


class YearsAfter(ReleaseTest):
    """By the real clock, for which robots.txt, pages, icons and every backoff have expired."""

    def test_one_node_announces_only_news(self):
        self.unpack("node")
        # Certificates expire too, and `init` makes new ones.
        for file in [*self.bot.secrets.glob("*.pem"), *self.bot.secrets.glob("*.key")]:
            if file.name != "sealing.key":
                file.unlink()
        self.bot.start()
        self.check_only_news_is_announced(self.feeds.keys() - {web.IMPORTED})
        self.assertIsNone(self.bot.get("/v1/feed", url=web.IMPORTED)["last_poll_at"])
        self.check_the_tokens()


class Interface(ReleaseTest):
    def test_all_that_is_retired_has_its_upgrade_step_in_the_changelog(self):
        changelog = (HERE.parents[1] / "CHANGELOG.md").read_text()
        self.assertEqual([each for each in retired.RETIRED
                          if each.step not in retired.upgrade_steps(changelog, each.version)], [])

    def test_the_openapi_file_still_has_every_route_parameter_and_member(self):
        self.assert_offers(offers.in_openapi(RELEASE / "openapi.yaml"),
                           offers.in_openapi(HERE.parents[1] / "docs/openapi.yaml"))

    def test_help_still_lists_every_command_and_flag(self):
        self.assert_offers(OFFERED["help"], offers.in_help())

    def test_every_setting_is_still_accepted(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        answer = serenebot("--config", shutil.copy(HERE / "every_setting.conf", folder), "init")
        self.assertEqual(answer.status, 0, answer)


if __name__ == "__main__":
    unittest.main(buffer=True)
