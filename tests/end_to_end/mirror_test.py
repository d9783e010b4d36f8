"""The mirror over HTTP, on one node and on three, and with Newsboat as its reader."""
import base64
import collections
import concurrent.futures
import contextlib
import http.client
import os
import sqlite3
import subprocess
from xml.etree import ElementTree

from support.process import PATIENCE, wait_for
from support.publisher import Response
from support.scenario import Scenario

Answer = collections.namedtuple("Answer", "status headers body")
LATIN = b'<rss version="2.0"><channel><title>Caf\xe9</title></channel></rss>\r\n'


def basic(password):
    return "Basic " + base64.b64encode(f"reader:{password}".encode()).decode()


class Mirrored(Scenario):
    names = "a"

    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(12)
        self.site = self.web.origins[0]
        self.node = self.make_cluster(self.names).nodes[0]
        self.cluster.sections["mirror"] = {"feeds_per_token": 12}
        self.cluster.start()
        self.token = self.add_token("mirror")

    def add_token(self, scope):
        return self.cluster.run("tokens", "add", scope, "--scope", scope)[0]["token"]

    def get(self, target, node=None, **headers):
        headers = {"Authorization": basic(self.token),
                   **{name.replace("_", "-"): value for name, value in headers.items()}}
        connection = http.client.HTTPConnection((node or self.node).api, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request("GET", target, headers=headers)
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read())
        self.assertNotIn(answer.status, [429, 503])
        self.assertNotIn("Retry-After", answer.headers)
        return answer

    def settled(self, url, **options):
        """The first answer that is not the empty feed, which a slow machine may give."""
        def answer():
            got = self.get("/mirror/" + url, **options)
            return (got.status != 200 or "ETag" in got.headers) and got
        return wait_for("the document", answer)


class OneNode(Mirrored):
    def test_the_answer_is_the_publishers_document_with_validators_of_its_own(self):
        url = self.site + "/a%2Fb+c.xml?q=1%262&lang=en&lang=de"
        media_type = "text/xml; charset=ISO-8859-1"
        self.web.resources[url] = Response(200, LATIN, {"Content-Type": media_type})
        answer = self.settled(url)
        self.assertEqual((answer.body, answer.headers["Content-Type"]), (LATIN, media_type))
        self.assertIn("sandbox", answer.headers["Content-Security-Policy"])
        self.assertEqual(answer.headers["X-Content-Type-Options"], "nosniff")
        merged = "/mirror/" + url.replace("://", ":/")
        self.assertEqual(self.get(merged).body, LATIN)
        self.assertEqual(self.get(merged, If_None_Match="W/" + answer.headers["ETag"]).status, 304)
        self.assertEqual(
            self.get(merged, If_Modified_Since=answer.headers["Last-Modified"]).status, 304)
        self.assertEqual(self.get(merged, If_None_Match='"the publisher\'s"').status, 200)
        self.assertEqual([row["url"] for row in self.cluster.run("feeds")], [url])
        self.node.kill()
        self.web.resources[url] = Response(500)
        self.cluster.start()
        self.assertEqual(self.get(merged, If_None_Match=answer.headers["ETag"]).status, 304)

    def test_it_is_no_open_proxy(self):
        target = "/mirror/" + self.web.add_feed(self.site + "/feed").url
        for given in "", basic("sb_wrong"), "Basic !":
            answer = self.get(target, Authorization=given)
            self.assertEqual(answer.status, 401)
            self.assertRegex(answer.headers["WWW-Authenticate"], "^Basic ")
        self.assertEqual(self.get(target, Authorization=basic(self.add_token("read"))).status, 403)
        self.assertEqual(self.web.requests(), [])
        bearer = "Bearer " + self.token
        self.assertEqual(self.get(target, Authorization=bearer).status, 200)
        for path in "/v1", "/v1/feeds", "/v1/tokens", "/v1/events":
            self.assertEqual(self.get(path, Authorization=bearer).status, 403)
        self.assertEqual(self.get("/v1/feeds", Authorization=basic(self.add_token("admin"))).status,
                         401)
        for text in "favicon.ico", "file:///etc/passwd", "http://me:secret@127.0.0.1/", "":
            self.assertEqual(self.get("/mirror/" + text).status, 400, text)
        guarded = self.settled(f"http://127.0.0.1:{self.web.port}/feed")
        self.assertEqual(guarded.status, 403)
        self.assertIn(b"blocked_address", guarded.body)

    def test_a_private_feed_is_refused_by_its_name_and_by_its_url(self):
        url = self.web.add_feed(self.site + "/feed?key=secret").url
        self.settled(url)
        auth = self.folder / "auth.json"
        auth.write_text('{"bearer": "secret"}')
        name = self.subscribe(url, "--private", "--auth", auth)["url"]
        self.assertEqual([row["url"] for row in self.cluster.run("feeds")], [name])
        self.assertEqual([self.get("/mirror/" + each).status for each in (url, name)], [403, 403])

    def test_a_feed_that_must_wait_is_empty_and_one_that_never_was_is_an_error(self):
        self.assertEqual(self.settled(self.site + "/missing").status, 404)
        throttled = self.web.origins[1] + "/feed?a&b"
        self.web.resources[throttled] = Response(429, headers={"Retry-After": "600"})
        self.cluster.run("pause", self.web.hosts[2])
        for url in throttled, self.web.origins[2] + "/feed":
            answer = self.get("/mirror/" + url)
            self.assertEqual((answer.status, answer.headers["Cache-Control"]), (200, "no-store"))
            self.assertNotIn("ETag", answer.headers)
            self.assertEqual([each.tag for each in ElementTree.fromstring(answer.body)[0]],
                             ["title", "link", "description"])

    def test_requests_that_come_together_do_not_pass_the_tokens_limit(self):
        urls = [self.web.add_feed(f"{origin}/{number}").url
                for origin in self.web.origins for number in range(2)]
        with concurrent.futures.ThreadPoolExecutor(len(urls)) as pool:
            statuses = collections.Counter(each.status for each in pool.map(self.settled, urls))
        self.assertEqual(statuses, {200: 12, 403: 12})
        file = self.folder / "feeds.txt"
        file.write_text("\n".join([*urls, "no URL"]))
        self.assertEqual(self.cluster.run("unsubscribe", "--file", file),
                         [{"removed": 12, "not_subscribed": 12, "rejected": 1}])


class ThreeNodes(Mirrored):
    names = "abc"

    def test_any_node_answers_and_documents_survive_a_takeover(self):
        urls = [self.web.add_feed(origin + "/feed").url for origin in self.web.origins]
        bodies = [self.settled(url, node=self.cluster.nodes[number % 3]).body
                  for number, url in enumerate(urls)]
        self.web.resources.clear()
        owner = self.cluster.node(self.cluster.run("feed", urls[0])[0]["node"])
        owner.kill()
        for node in self.cluster.others(owner):
            self.assertEqual([self.get("/mirror/" + url, node).body for url in urls], bodies)
            self.assertEqual(self.get(f"/mirror/{self.site}/another", node).status, 403)


class Newsboat(Mirrored):
    DOCUMENTS = {
        "guids": """<rss version="2.0"><channel><title>A</title><link>/</link>
            <item><title>1</title><guid>17</guid><link>/posts/1</link>
            <description>&lt;img src="a.png"&gt;</description></item></channel></rss>""",
        "no-guids": """<rss version="2.0"><channel><title>B</title>
            <item><title>2</title><link>/posts/2</link></item>
            <item><title>3</title><link>{site}/posts/3</link></item></channel></rss>""",
        "atom": """<feed xmlns="http://www.w3.org/2005/Atom"><title>C</title>
            <entry><id>4</id><title>4</title><link href="posts/4"/></entry></feed>""",
    }

    def reload(self, urls):
        (self.folder / "urls").write_text(urls)
        done = subprocess.run(["newsboat", "-u", "urls", "-c", "cache.db", "-x", "reload"],
                              env={"PATH": os.environ["PATH"], "HOME": self.folder},
                              cwd=self.folder, capture_output=True, timeout=PATIENCE)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        with contextlib.closing(sqlite3.connect(self.folder / "cache.db")) as cache, cache:
            rows = cache.execute("SELECT title, url, unread, feedurl FROM rss_item").fetchall()
            cache.execute("UPDATE rss_item SET unread = 0")
        return sorted(rows)

    def test_a_reader_that_moves_repeats_no_entry_and_its_links_lead_to_the_publishers(self):
        urls = [f"{self.site}/{name}" for name in self.DOCUMENTS]
        for url, text in zip(urls, self.DOCUMENTS.values()):
            self.web.resources[url] = Response(200, text.format(site=self.site).encode())
        self.assertEqual(len(self.reload("\n".join(urls))), 4)
        base = f"http://reader:{self.token}@{self.node.api}"
        mirrored = subprocess.check_output(
            [self.cluster.program, "mirror", self.folder / "urls", "--base", base], text=True)
        for url in urls:
            self.settled(url)
        self.assertEqual(self.reload(mirrored), [
            (str(number), f"{self.site}/posts/{number}", 0, f"{base}/mirror/{urls[feed]}")
            for number, feed in [(1, 0), (2, 1), (3, 1), (4, 2)]])
