"""Publishers as a service meets them: host names, HTTPS with a chain, HTTP/2 and gzip."""
import collections
import functools
import gzip
import os
from pathlib import Path

from certificates import Authority
from documents import EDITIONS, START
from isolation import RESOLVER
from publishers import host_address, wait_for
from support.name_server import NameServer
from support.process import Process

Request = collections.namedtuple("Request", "connection resumed curve protocol status path")


class Zone(dict):
    """Notes the names that were asked for and are no publisher's."""

    def __init__(self):
        super().__init__()
        self.strangers = set()

    def get(self, name):
        if name not in self:
            self.strangers.add(name)
        return super().get(name)


@functools.cache
def zone():
    """Its answers may not be cached, as few would last from one real poll to the next."""
    return NameServer((RESOLVER, 53), Zone()).names


def host_name(number):
    return f"feeds.site{number}.test"


class Web:
    """Each host has an address and a certificate of its own, and serves every document."""

    def __init__(self, folder, documents, hosts):
        self.folder, self.documents = Path(folder), documents
        (self.folder / "www").mkdir(parents=True)
        (self.folder / "www/robots.txt").write_text("User-agent: *\nDisallow: /private\n")
        for edition in range(EDITIONS):
            self._write(edition)
        self.publish(0)
        authority = Authority(self.folder / "certificates")
        self.ca_bundle = authority.bundle
        zone().update({host_name(number): host_address(number) for number in range(hosts)})
        servers = "".join(
            "server {{ listen 443; server_name {}; ssl_certificate {}; ssl_certificate_key {}; }}\n"
            .format(host_name(number), *authority.issue(number, host_name(number)))
            for number in range(hosts))
        # Only compressed feeds exist, so a client that does not ask for gzip gets a 404. Idle
        # connections end early, so that none lasts from one round to the next.
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log error.log;
            worker_rlimit_nofile 30000; events {{ worker_connections 20000; }}
            http {{
              log_format brief
                '$connection $ssl_session_reused $ssl_curve $server_protocol $status $uri';
              access_log access.log brief buffer=64k flush=100ms;
              client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
              uwsgi_temp_path .; scgi_temp_path .;
              types {{ application/xml xml; application/json json; text/plain txt; }}
              root www; gzip_static on; gzip_vary on; keepalive_timeout 2s;
              ssl_protocols TLSv1.2 TLSv1.3; ssl_session_tickets off; ssl_session_cache off;
              server_names_hash_max_size 8192;
              server {{ listen 443 ssl http2 backlog=16384; ssl_reject_handshake on; }}
              {servers}
            }}""")
        self.process = Process(["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"],
                               self.folder / "error.log")
        self.process.start()
        wait_for(lambda: (self.folder / "nginx.pid").exists() or not self.process.running(), 60)
        if not self.process.running():
            raise RuntimeError(self.process.log())
        self._log = (self.folder / "access.log").open()
        self._unfinished = ""
        self._requests = []

    def _write(self, edition):
        folder = self.folder / f"edition-{edition}"
        folder.mkdir()
        for number, document in enumerate(self.documents):
            file = folder / f"{number}.{document.suffix}.gz"
            file.write_bytes(gzip.compress(document.editions[edition], 6))
            os.utime(file, (START - 600 + 60 * edition,) * 2)

    def publish(self, edition):
        link = self.folder / "next"
        link.symlink_to(self.folder / f"edition-{edition}")
        link.replace(self.folder / "www/feeds")

    def urls(self, copies, per_host=1):
        """Every document that many times. The feeds of a host are adjacent."""
        count = len(self.documents)
        return [f"https://{host_name(feed // per_host)}/feeds/"
                f"{feed % count}.{self.documents[feed % count].suffix}?{feed}"
                for feed in range(copies * count)]

    def requests(self):
        """All that it has answered."""
        *lines, self._unfinished = (self._unfinished + self._log.read()).split("\n")
        self._requests += (Request(*line.split()) for line in lines)
        return self._requests

    def stop(self):
        self._log.close()
        self.process.kill()
