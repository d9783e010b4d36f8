"""The CPU time of rounds of polls, each checked against what nginx and the program counted."""
import collections
import contextlib
import os
import signal
import statistics
import subprocess
import time

from publishers import wait_for
from rig import Overlap
from web import zone

FIRST, UNCHANGED, NEW_ENTRY = "first", "304", "new"


@contextlib.contextmanager
def running(command, **variables):
    """Interrupts the shell command at the end, as Ctrl-C would."""
    process = subprocess.Popen(command, shell=True, start_new_session=True,
                               env={**os.environ, **variables})
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGINT)
        process.wait()


class CheckedRounds:
    """`during` is a shell command to run through each round. `label` begins the rounds' names."""

    def __init__(self, web, fetcher, label="", during=None, edition=0):
        self.web, self.fetcher, self.label, self.during = web, fetcher, label, during
        self.costs = collections.defaultdict(list)
        self.edition = edition
        self._entries = fetcher.entries()
        time.sleep(0.2)  # for nginx to log the last requests of an earlier program
        self._counted = len(web.requests())
        web.publish(edition)

    def _requests(self):
        return self.web.requests()[self._counted:]

    def _polls(self):
        return [each for each in self._requests() if each.path != "/robots.txt"]

    def run(self, *kinds):
        """Gives the median CPU seconds of a poll, for each kind of round."""
        for kind in kinds:
            self._run(kind)
        return {kind: statistics.median(costs) for kind, costs in self.costs.items()}

    def _run(self, kind):
        fetcher, feeds = self.fetcher, len(self.fetcher.urls)
        name = f"{self.label}{kind}-{len(self.costs[kind]) + 1}"
        if kind == NEW_ENTRY:
            self.edition += 1
            self.web.publish(self.edition)
        if self._polls():
            raise Overlap
        fetcher.prepare()
        with contextlib.ExitStack() as stack:
            if self.during:
                stack.enter_context(running(self.during, ROUND=name,
                                            PIDS=",".join(map(str, fetcher.process_ids()))))
            before = fetcher.cpu()
            fetcher.begin()
            wait_for(lambda: len(self._polls()) >= feeds, 180, 0.2)
            fetcher.finish()
            self.costs[kind].append((fetcher.cpu() - before) / feeds)
            counts = self._check(kind, feeds)
        print(f"  {fetcher.name:16}{name:16}{self.costs[kind][-1] * 1000:8.2f} ms  {counts}",
              flush=True)

    def _check(self, kind, feeds):
        requests = self._requests()
        self._counted += len(requests)
        polls = [each for each in requests if each.path != "/robots.txt"]
        if len(polls) > feeds:
            raise Overlap
        statuses = dict(collections.Counter(each.status for each in polls))
        earlier = {each.connection for each in self.web.requests()[:self._counted - len(requests)]}
        connections = {each.connection for each in requests}
        ways = {f"{each.protocol} {each.curve}" for each in requests}
        counts = (", ".join(f"{count} x {status}" for status, count in statuses.items())
                  + f", {len(connections)} handshakes ({', '.join(sorted(ways))})")
        faults = {"other statuses": statuses != {"304" if kind == UNCHANGED else "200": feeds},
                  "a connection of an earlier round": connections & earlier,
                  "a resumed session": any(each.resumed == "r" for each in requests),
                  f"lookups of {zone().strangers}": zone().strangers}
        if (entries := self.fetcher.entries()) is not None:
            added, self._entries = entries - self._entries, entries
            counts += f", {added} entries"
            faults["another number of entries"] = (
                added < feeds if kind == FIRST else added != (feeds if kind == NEW_ENTRY else 0))
        if found := [fault for fault, holds in faults.items() if holds]:
            raise RuntimeError(f"{self.fetcher.name}'s {kind} round had {' and '.join(found)}: "
                               + counts)
        return counts
