"""Miniflux and its PostgreSQL, with stock settings but for those below."""
import contextlib
import http.client
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from bots import BUILD, cpu_seconds
from publishers import free_port, wait_for
from support.process import Process

MINIFLUX = Path(os.environ.get("MINIFLUX") or BUILD / "miniflux/usr/bin/miniflux")
FETCH_MINIFLUX = Path(__file__).resolve().parents[2] / "tools/fetch_miniflux.sh"


def install():
    """Needs the machine's own network."""
    if not MINIFLUX.exists() and "MINIFLUX" not in os.environ:
        subprocess.run([FETCH_MINIFLUX, BUILD / "miniflux"], check=True)


class Postgres:
    def __init__(self, folder):
        found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        self.tools = max(found, key=lambda path: float(path.parts[-3])).parent
        data = folder / "postgres"
        data.mkdir(mode=0o700)
        as_owner = []
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root, and a change of user clears the death signal.
            for parent in folder.parents[:2]:
                parent.chmod(0o711)
            shutil.chown(data, "postgres", "postgres")
            as_owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups",
                        "--pdeathsig=KILL"]
        subprocess.run([*as_owner, self.tools / "initdb", "--pgdata", data, "--username=miniflux",
                        "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"],
                       cwd="/", check=True, stdout=subprocess.DEVNULL)
        self.address = f"host={data} port=5432 user=miniflux dbname=postgres sslmode=disable"
        self.process = Process([*as_owner, self.tools / "postgres", "-D", data, "-k", data,
                                "--port=5432", "--listen_addresses="], folder / "postgres.log")
        self.process.start()
        ready = [self.tools / "pg_isready", "--quiet", "--dbname", self.address]
        wait_for(lambda: subprocess.run(ready).returncode == 0, 60, 0.2)

    def run(self, sql):
        """Gives the rows."""
        return subprocess.check_output(
            [self.tools / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", self.address],
            input=sql, text=True, env={}).splitlines()

    def stop(self):
        if self.process.running():
            self.process.signal(signal.SIGQUIT)
            self.process.wait()


class Miniflux:
    """One call of its API starts each round, and gives its workers what its scheduler would.

    By default it keeps one idle connection to the database, and its workers keep opening others,
    which is most of what its 304 costs. If `pooled`, it is tuned to keep them all."""

    def __init__(self, folder, web, urls, pooled):
        folder.mkdir()
        self.name = "Miniflux, pool" if pooled else "Miniflux"
        self.urls = urls
        self.database = Postgres(folder)
        self.api = f"127.0.0.1:{free_port()}"
        settings = {"DATABASE_URL": self.database.address, "LISTEN_ADDR": self.api,
                    "RUN_MIGRATIONS": 1, "CREATE_ADMIN": 1, "ADMIN_USERNAME": "bench",
                    "ADMIN_PASSWORD": "password", "DISABLE_SCHEDULER_SERVICE": 1,
                    "LOG_LEVEL": "warning", "SSL_CERT_FILE": web.ca_bundle,
                    **({"DATABASE_MIN_CONNS": 20} if pooled else {})}
        self.process = Process(
            ["env", "-i", *(f"{name}={value}" for name, value in settings.items()), MINIFLUX],
            folder / "miniflux.log")
        self.process.start()
        wait_for(self._answers, 60, 0.2)
        # It has no setting against icons, but looks for none if the feed has one. A key spares it
        # the hashing of a password.
        self.database.run("".join(
            "INSERT INTO feeds (user_id, category_id, title, feed_url, site_url) "
            f"VALUES (1, 1, 'Feed', '{url}', '{url}');" for url in urls) + """
            INSERT INTO icons (hash, mime_type, content) VALUES ('', 'image/png', '');
            INSERT INTO feed_icons (feed_id, icon_id) SELECT id, 1 FROM feeds;
            INSERT INTO api_keys (user_id, token, description) VALUES (1, 'bench', 'bench');""")

    def _ask(self, method, path):
        with contextlib.closing(http.client.HTTPConnection(self.api)) as api:
            api.request(method, path, headers={"X-Auth-Token": "bench"})
            return api.getresponse().status

    def _answers(self):
        if not self.process.running():
            raise RuntimeError(self.process.log())
        with contextlib.suppress(ConnectionError):
            return self._ask("GET", "/healthcheck") == 200

    def move(self, urls):
        """To other hosts, with their entries and ETags. A URL's query tells which feed it is."""
        by_query = {url.partition("?")[2]: url for url in urls}
        moves = {old: by_query[old.partition("?")[2]] for old in self.urls}
        self.database.run("".join(f"UPDATE feeds SET feed_url = '{new}' WHERE feed_url = '{old}';"
                                  for old, new in moves.items()))
        self.urls = list(moves.values())

    def drop_unreadable(self):
        """Gives their number."""
        dropped = self.database.run(
            "UPDATE feeds SET disabled = true WHERE parsing_error_count > 0 RETURNING feed_url")
        self.urls = [url for url in self.urls if url not in dropped]
        return len(dropped)

    def cpu(self):
        return cpu_seconds(self.process.child) + cpu_seconds(self.database.process.child)

    def prepare(self):
        self.database.run("UPDATE feeds SET next_check_at = now() - interval '1 hour'")

    def begin(self):
        if (status := self._ask("PUT", "/v1/feeds/refresh")) != 204:
            raise RuntimeError(f"Miniflux answered {status}")

    def finish(self):
        """Goes by their CPU clocks, since a query would add to what is measured."""
        def quiet():
            before = self.cpu()
            time.sleep(0.5)
            return self.cpu() - before < 0.005
        wait_for(quiet, 600, 0)

    def entries(self):
        return int(self.database.run("SELECT count(*) FROM entries")[0])

    def stop(self):
        self.process.kill()
        self.database.stop()
