"""What a poll costs as a service meets it: against Miniflux and libcurl, and in a cluster."""
import statistics
import time

import documents
from checked_rounds import FIRST, NEW_ENTRY, UNCHANGED, CheckedRounds
from fetchers import Libcurl, Serenebot
from miniflux import Miniflux
from rig import compare, patiently, report
from web import Web

FEEDS = 500
SEVERAL = 4
ROUNDS = FIRST, UNCHANGED, NEW_ENTRY, UNCHANGED, NEW_ENTRY, UNCHANGED
# The feeds of a host fall due together, which is the best case for sharing a connection.
CASES = (1, "", ROUNDS), (SEVERAL, "several-", (FIRST, UNCHANGED, UNCHANGED))
TITLES = {FIRST: "A first poll", UNCHANGED: "A 304", NEW_ENTRY: "One new entry"}


def start_web(rig):
    """Gives the web, and how many copies of its documents make about FEEDS feeds."""
    folder = rig.options.folder
    feeds = documents.real(folder, rig.folder) if folder else documents.generated()
    sizes = [len(each.editions[0]) / 1000 for each in feeds]
    report(f"{len(feeds)} {'real' if folder else 'generated'} feeds",
           f"mean {statistics.mean(sizes):.0f} KB, median {statistics.median(sizes):.0f} KB")
    copies = round(FEEDS / len(feeds))
    return rig.start(Web, documents=feeds, hosts=copies * len(feeds)), copies


def of_libcurl(rig, web, copies):
    """The costs with one feed a host, and with several."""
    return [CheckedRounds(web, rig.start(Libcurl, web=web, urls=web.urls(copies, per_host)),
                          label).run(*rounds) for per_host, label, rounds in CASES]


def of_serenebot(rig, web, copies):
    def measure(own):
        fetcher = own.start(Serenebot, web=web, urls=web.urls(copies, per_host),
                            interval=own.interval(12))
        return CheckedRounds(web, fetcher, label, rig.options.during).run(*rounds)
    costs = []
    for per_host, label, rounds in CASES:
        costs.append(patiently(measure, rig.options))
    return costs


def of_miniflux(rig, web, pooled):
    """It is so slow that it gets fewer copies and rounds, and one store for both cases."""
    copies = round(documents.MOST / len(web.documents))
    miniflux = rig.start(Miniflux, web=web, urls=web.urls(copies), pooled=pooled)
    rounds = CheckedRounds(web, miniflux)
    rounds.run(FIRST)
    if dropped := miniflux.drop_unreadable():
        print(f"  Miniflux cannot read {dropped} of the feeds, and goes on without them")
    single = rounds.run(UNCHANGED, NEW_ENTRY, UNCHANGED, UNCHANGED)
    miniflux.move(web.urls(copies, SEVERAL))
    several = CheckedRounds(web, miniflux, "several-", edition=rounds.edition).run(UNCHANGED)
    miniflux.stop()
    return single, several


def rows(single, several):
    return {**{title: single[kind] for kind, title in TITLES.items()},
            f"A 304, with {SEVERAL} feeds a host": several[UNCHANGED]}


def polls(rig):
    web, copies = start_web(rig)
    ours = rows(*of_serenebot(rig, web, copies))
    if rig.options.alone:
        for title, cost in ours.items():
            report(title, f"{cost * 1000:.2f} ms")
        return
    floor = rows(*of_libcurl(rig, web, copies))
    stock, tuned = (rows(*of_miniflux(rig, web, pooled)) for pooled in (False, True))
    print(f"{'CPU for each poll':26}{'serenebot':>10}{'Miniflux, PostgreSQL':>24}"
          f"{'The same, with a pool':>24}{'Bare libcurl':>24}")
    for title, cost in ours.items():
        print(f"{title:26}{cost * 1000:7.2f} ms"
              + "".join(f"{each[title] * 1000:9.2f} ms:{each[title] / cost:5.1f}x less"
                        for each in (stock, tuned))
              + f"{floor[title] * 1000:6.2f} ms:{cost / floor[title]:5.2f}x as much", flush=True)


def cluster(rig):
    """A cluster's heartbeats weigh more on each poll the fewer polls there are, so the ratios are
    also given without what the idle nodes spend in an interval."""
    web, copies = start_web(rig)
    costs, idle, seconds = {}, {}, 15
    for nodes in 1, 3:
        fetcher = rig.start(Serenebot, web=web, urls=web.urls(copies), nodes=nodes,
                            interval=rig.interval(seconds))
        time.sleep(2)
        before = fetcher.cpu()
        time.sleep(5)
        idle[nodes] = (fetcher.cpu() - before) / 5
        rounds = CheckedRounds(web, fetcher, f"{nodes}-nodes-", rig.options.during)
        costs[nodes] = rounds.run(*ROUNDS)
        fetcher.stop()
    each = seconds * rig.slowness / len(fetcher.urls)
    report(f"Three nodes and etcd against one, {1 / each:.0f} polls a second",
           f"idle, {idle[3]:.1%} of a core against {idle[1]:.1%}")
    for kind, title in TITLES.items():
        compare(f"  {title}", costs[3][kind], costs[1][kind])
        if kind != FIRST:
            compare("    without the idle cost", *(costs[n][kind] - idle[n] * each for n in (3, 1)))
