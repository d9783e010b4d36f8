"""The real Miniflux moves to the mirror, and its tables become an import, by the SQL of the docs.

`./dev miniflux` runs this. It needs Debian's PostgreSQL, and the binary that $MINIFLUX names.
"""
import base64
import contextlib
import dataclasses
import datetime
import email.utils
import hashlib
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.parse
from pathlib import Path
from xml.sax.saxutils import escape

from support.process import PATIENCE, wait_for
from support.publisher import Response
from support.scenario import Scenario

DOCS = Path(__file__).resolve().parents[2] / "docs"
PASSWORD = 'a "pass" \\ word'
NOW = datetime.datetime.now(datetime.timezone.utc).replace(microsecond=0)


def sql_in(page, heading):
    section = (DOCS / page).read_text().split(f"# {heading}\n")[1]
    return re.search(r"```sql\n(.*?)```", section, re.S)[1]


def basic(user):
    return "Basic " + base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()


def days_ago(days):
    return NOW - datetime.timedelta(days=days)


@dataclasses.dataclass
class Post:
    title: str
    guid: str
    link: str
    date: datetime.datetime
    html = '<a href="more">More</a>'


def element(name, text):
    return f"<{name}>{escape(text)}</{name}>" if text else ""


def rss(title, home, posts):
    items = "".join(
        "<item>" + element("title", post.title) + element("link", post.link)
        + (f'<guid isPermaLink="false">{post.guid}</guid>' if post.guid else "")
        + element("pubDate", post.date and email.utils.format_datetime(post.date))
        + element("description", post.html) + "</item>" for post in posts)
    return "application/rss+xml", (f'<rss version="2.0"><channel>{element("title", title)}'
                                   f'{element("link", home)}{items}</channel></rss>')


def atom(title, home, posts):
    entries = "".join(
        "<entry>" + element("title", post.title) + element("id", post.guid)
        + f'<link href="{post.link}"/>' + element("updated", post.date and post.date.isoformat())
        + f'<content type="html">{escape(post.html)}</content></entry>' for post in posts)
    link = f'<link href="{home}"/>' if home else ""
    return "application/atom+xml", ('<feed xmlns="http://www.w3.org/2005/Atom">'
                                    f'{element("title", title)}{link}{entries}</feed>')


def json_feed(title, home, posts):
    items = [{"id": post.guid, "title": post.title, "url": post.link, "content_html": post.html,
              "date_published": post.date and post.date.isoformat()} for post in posts]
    return "application/feed+json", json.dumps({
        "version": "https://jsonfeed.org/version/1.1", "title": title, "home_page_url": home,
        "items": items})


class Blog:
    """A feed for the publisher. In `link`, {} stands for a post's title."""

    def __init__(self, url, write, home, link, guids=True, user=None):
        self.url, self.write, self.home, self.link = url, write, home, link
        self.guids, self.user = guids, user
        self.name = url.rpartition("/")[2]
        self.posts = []

    def post(self, date):
        title = f"{self.name}-{len(self.posts) + 1}"
        guid = f"id:{title}" if self.guids else ""
        self.posts.insert(0, Post(title, guid, self.link.format(title), date))
        return title

    def links(self):
        base = urllib.parse.urljoin(self.url, self.home)
        return {post.title: urllib.parse.urljoin(base, post.link) for post in self.posts}

    def answer(self, headers):
        if self.user and headers.get("authorization") != basic(self.user):
            return Response(401)
        validators = {"ETag": f'"{len(self.posts)}"', "Last-Modified": email.utils.format_datetime(
            days_ago(30 - len(self.posts)), usegmt=True)}
        if headers.get("if-none-match") == validators["ETag"]:
            return Response(304, headers=validators)
        media_type, text = self.write(f'"{self.name}" \\ café', self.home, self.posts)
        return Response(200, text.encode(), {"Content-Type": media_type, **validators})


class WithMiniflux(Scenario):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(1)
        self.site = self.web.origins[0]
        self.node = self.make_cluster("a").nodes[0]
        self.cluster.sections["fetch"].update(pages=False, icons=False)
        self.cluster.start()
        self.start_postgres()
        self.start_miniflux()
        self.blogs = [
            self.add_blog("guids", rss, self.site + "/", self.site + "/posts/{}"),
            self.add_blog("no-guids", rss, self.site + "/", self.site + "/posts/{}", guids=False),
            self.add_blog("relative", rss, "/blog/", "/posts/{}"),
            self.add_blog("relative-no-home", rss, "", "/posts/{}"),
            self.add_blog("relative-no-guids", rss, "/blog/", "/posts/{}", guids=False),
            self.add_blog("relative-no-guids-no-home", rss, "", "posts/{}", guids=False),
            self.add_blog("atom", atom, "/blog/", "/posts/{}"),
            self.add_blog("atom-no-home", atom, "", "../posts/{}"),
            self.add_blog("json", json_feed, self.site + "/", "/posts/{}"),
            self.add_blog("password", rss, self.site + "/", self.site + "/posts/{}", user="ann"),
        ]

    def tearDown(self):
        elsewhere = [row["url"] for row in self.web.requests()
                     if not row["url"].startswith(self.site + "/")]
        self.assertEqual(elsewhere, [])

    def start_postgres(self):
        found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        self.tools = max(found, key=lambda path: float(path.parts[-3])).parent
        self.database = self.folder / "postgres"
        self.database.mkdir(mode=0o700)
        as_owner = []
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root, and a change of user clears the death signal.
            self.folder.chmod(0o711)
            shutil.chown(self.database, "postgres", "postgres")
            as_owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups",
                        "--pdeathsig=KILL"]
        made = self.spawn("initdb", [
            *as_owner, self.tools / "initdb", "--pgdata", self.database, "--username=miniflux",
            "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"])
        self.assertEqual(made.wait(), 0)
        server = self.spawn("postgres", [
            *as_owner, self.tools / "postgres", "-D", self.database, "-k", self.database,
            "--port=5432", "--listen_addresses=", "--fsync=off", "--timezone=Asia/Kolkata"])
        self.addCleanup(server.wait)
        self.addCleanup(server.signal, signal.SIGINT)
        self.address = (f"host={self.database} port=5432 user=miniflux dbname=postgres "
                        "sslmode=disable")
        ready = [self.tools / "pg_isready", "--quiet", "--dbname", self.address]
        wait_for("PostgreSQL", lambda: subprocess.run(ready).returncode == 0)

    def psql(self, sql):
        return subprocess.run(
            [self.tools / "psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-d", self.address, "-f", "-"],
            input=sql, encoding="utf-8", stdout=subprocess.PIPE, check=True, timeout=PATIENCE,
            env={}).stdout

    def rows(self, query):
        return json.loads(self.psql(f"SELECT json_agg(each) FROM ({query}) AS each"))

    def start_miniflux(self):
        """It fetches only when told to. A request for any other host would go to the publisher."""
        self.api = self.loopback.endpoint()
        settings = {"DATABASE_URL": self.address, "LISTEN_ADDR": self.api, "RUN_MIGRATIONS": 1,
                    "CREATE_ADMIN": 1, "ADMIN_USERNAME": "ann", "ADMIN_PASSWORD": "password",
                    "DISABLE_SCHEDULER_SERVICE": 1, "LOG_LEVEL": "warning",
                    "HTTP_PROXY": self.site, "HTTPS_PROXY": self.site}
        self.miniflux = self.spawn("miniflux", [
            "env", "-i", *(f"{name}={value}" for name, value in settings.items()),
            os.environ["MINIFLUX"]])

        def answers():
            self.assertTrue(self.miniflux.running())
            with contextlib.suppress(ConnectionError):
                return self.ask("GET", "/v1/me")

        wait_for("Miniflux", answers)

    def ask(self, method, path, user="ann", **body):
        login = base64.b64encode(f"{user}:password".encode()).decode()
        with contextlib.closing(http.client.HTTPConnection(self.api, timeout=PATIENCE)) as api:
            api.request(method, path, json.dumps(body), {"Authorization": "Basic " + login})
            response = api.getresponse()
            text = response.read()
        self.assertLess(response.status, 300, text)
        return text and json.loads(text)

    def add_blog(self, name, *shape, dates=(days_ago(9), days_ago(8)), **options):
        blog = Blog(f"{self.site}/feeds/{name}", *shape, **options)
        self.web.resources[blog.url] = blog
        for date in dates:
            blog.post(date)
        blog.id = self.follow(blog)
        return blog

    def follow(self, blog, user="ann"):
        category = self.ask("GET", "/v1/categories", user)[0]["id"]
        login = {"username": blog.user, "password": PASSWORD} if blog.user else {}
        return self.ask("POST", "/v1/feeds", user, feed_url=blog.url, category_id=category,
                        **login)["feed_id"]

    def refresh(self, blogs):
        for blog in blogs:
            self.ask("PUT", f"/v1/feeds/{blog.id}/refresh")


class Mirror(WithMiniflux):
    def entries(self):
        """Their links are as a browser follows them, with "/x/../y" resolved."""
        rows = self.rows("SELECT id, title, url, content, status FROM entries ORDER BY id")
        return [{**row, "url": re.sub(r"/[^/]+/\.\./", "/", row["url"])} for row in rows]

    def assert_has_each_post_once_with_the_publishers_links(self):
        entries = self.entries()
        self.assertEqual(sorted((each["title"], each["url"]) for each in entries),
                         sorted(pair for blog in self.blogs for pair in blog.links().items()))
        for each in entries:
            self.assertIn(f'href="{urllib.parse.urljoin(each["url"], "more")}"', each["content"])
        for feed in self.rows("SELECT site_url, parsing_error_msg FROM feeds"):
            self.assertTrue(feed["site_url"].startswith(self.site + "/"), feed)
            self.assertEqual(feed["parsing_error_msg"], "")

    def test_a_reader_that_moves_repeats_no_entry_and_its_links_lead_to_the_publishers(self):
        self.blogs += [
            self.add_blog("@name", rss, "/", "/posts/{}"),
            self.add_blog("below-home", rss, "/blog/", "posts/{}"),
            self.add_blog("below-home-no-guids", rss, "/blog/", "posts/{}", guids=False),
            self.add_blog("below-home-atom", atom, "/blog/", "posts/{}")]
        self.assert_has_each_post_once_with_the_publishers_links()
        self.psql("UPDATE entries SET status = 'read'")
        before = self.entries()
        token = self.cluster.run("tokens", "add", "reader", "--scope", "mirror")[0]["token"]
        move = sql_in("mirror.md", "Miniflux")
        move = move.replace("bot.lan:8201", self.node.api).replace("TOKEN", token)
        mirrored = [blog for blog in self.blogs if not blog.user]
        self.assertEqual(self.psql(move), f"UPDATE {len(mirrored)}\n")
        self.assertEqual(self.psql(move), "UPDATE 0\n")
        earlier = len(self.web.requests())

        def has_read_the_mirror():
            self.refresh(self.blogs)
            etags = {row["id"]: row["etag_header"] for row in self.rows("SELECT * FROM feeds")}
            return all(etags[blog.id] not in ("", '"2"') for blog in mirrored)

        wait_for("the mirror's documents", has_read_the_mirror, every=1)
        self.assertEqual(self.entries(), before)

        news = {blog.post(NOW) for blog in self.blogs}

        def unread():
            self.refresh(self.blogs)
            return {each["title"] for each in self.entries() if each["status"] == "unread"}

        wait_for("the new posts", lambda: unread() >= news, every=1)
        self.assertEqual(unread(), news)
        self.assert_has_each_post_once_with_the_publishers_links()
        self.assertEqual(
            [row["feed_url"] for row in self.rows("SELECT feed_url FROM feeds ORDER BY id")],
            [f"http://{self.node.api}/mirror/{blog.url}" if blog in mirrored else blog.url
             for blog in self.blogs])
        # Miniflux still asks the publisher for icons, but for no feed, and never with the token.
        for request in self.web.requests()[earlier:]:
            headers = request["headers"]
            self.assertIn(headers.get("authorization"), [None, basic("ann")])
            if "Miniflux" in headers["user-agent"]:
                self.assertNotIn(request["url"], [blog.url for blog in mirrored])


class Import(WithMiniflux):
    def export_and_import(self):
        """Gives the lines by URL."""
        self.miniflux.stop()
        file = self.folder / "feeds.jsonl"
        file.write_text(self.psql(sql_in("migrating.md", "From Miniflux")))
        lines = [json.loads(line) for line in file.read_text().splitlines()]
        totals = self.cluster.run("import", file)[0]
        self.assertEqual((totals["added"], totals["already"], totals["rejected"]),
                         (len(lines), 0, 0), totals)
        self.follow_events()
        return {line["url"]: line for line in lines}

    def announced(self, titles):
        """Every entry's event, once those of these titles are among them."""
        def events():
            found = self.delivered("entry")
            return {event["entry"]["title"] for event in found} >= set(titles) and found
        return wait_for("the new posts", events)

    def assert_announces_only(self, titles):
        self.assertCountEqual([event["entry"]["title"] for event in self.announced(titles)], titles)

    def test_no_entry_that_miniflux_had_is_an_event_and_every_later_post_is(self):
        posts = self.site + "/posts/{}"
        self.blogs += [
            self.add_blog("undated", rss, "/", posts, dates=[None, None]),
            self.add_blog("future", rss, "/", posts, dates=[days_ago(9), days_ago(-9)]),
            self.add_blog("one-link", rss, "/", self.site + "/show"),
            self.add_blog("no-links", rss, "/", "")]
        disabled = self.add_blog("disabled", rss, "/", posts)
        self.ask("PUT", f"/v1/feeds/{disabled.id}", disabled=True)
        self.ask("POST", "/v1/users", username="bob", password="password")
        self.follow(self.blogs[0], "bob")
        lines = self.export_and_import()
        self.assertCountEqual(lines, [blog.url for blog in self.blogs])
        first = lines[self.blogs[0].url]
        self.assertEqual((first["title"], first["site_url"], first["last_modified"]),
                         ('"guids" \\ café', self.site + "/",
                          self.blogs[0].answer({}).headers["Last-Modified"]))
        wait_for("a 304 for each feed", lambda: set(lines) <= {
            row["url"] for row in self.web.requests() if row["status"] == 304})
        # These are dated before Miniflux's last fetch.
        self.assert_announces_only([blog.post(days_ago(7)) for blog in self.blogs])

    def test_no_post_is_lost_that_came_between_the_two_fetchers(self):
        shared, backdated = self.blogs[:2]
        # Bob's copy has a post that Ann's lacks.
        news = [shared.post(days_ago(7))]
        self.ask("POST", "/v1/users", username="bob", password="password")
        self.follow(shared, "bob")
        news.append(backdated.post(days_ago(20)))

        # Miniflux has tried this one just now, but last read it five days ago.
        failing = self.add_blog("failing", rss, "/", self.site + "/show",
                                dates=[days_ago(9), days_ago(-9)])
        self.psql("UPDATE entries SET created_at = now() - interval '5 days' "
                  f"WHERE feed_id = {failing.id}")
        self.web.resources[failing.url] = Response(500)
        with self.assertRaises(AssertionError):
            self.refresh([failing])
        self.web.resources[failing.url] = failing
        news.append(failing.post(days_ago(4)))

        undated = self.add_blog("undated", rss, "/", self.site + "/show", dates=[None, None])
        tracked = self.add_blog("tracked", rss, "/", self.site + "/posts/{}?utm_source=feed")
        # Miniflux starts these links from the site's link, and the bot from the feed's URL.
        below = self.add_blog("below-home", rss, "/blog/", "posts/{}")
        news += [undated.post(days_ago(0.5)), tracked.post(NOW), below.post(NOW)]

        # What the links cannot match comes again, and is told by its hash.
        repeats = ["failing-2", "undated-1", "undated-2", "below-home-1", "below-home-2"]
        self.export_and_import()
        self.assert_announces_only(news + repeats)
        hashes = {row["hash"] for row in self.rows("SELECT hash FROM entries WHERE user_id = 1")}
        entries = [event["entry"] for event in self.delivered("entry")]
        self.assertCountEqual(repeats, [
            entry["title"] for entry in entries
            if hashlib.sha256((entry["id"] or "").encode()).hexdigest() in hashes])
