"""Whether HTTPS polls use every core."""
import os
import time

from bots import Bot
from documents import generate
from publishers import wait_for
from rig import report
from web import Web


def cores(rig):
    """Every feed is always due. nginx is held to the same cores as the node."""
    every = os.sched_getaffinity(0)
    rig.callback(os.sched_setaffinity, 0, every)
    rates = []
    for count in 1, 2:
        os.sched_setaffinity(0, sorted(every)[:count])
        web = rig.start(Web, documents=[generate(0, 10_000)], hosts=500)
        bot = rig.start(Bot, interval="1s", ca_file=str(web.ca_bundle), pages=False, icons=False)
        bot.add(web.urls(500))
        wait_for(lambda: len(web.requests()) >= 1250, 600)
        start, polls, threads = time.monotonic(), len(web.requests()), bot.cpu_by_thread()
        time.sleep(8)
        rates.append((len(web.requests()) - polls) / (time.monotonic() - start))
        spent = [cpu - threads.get(thread, 0) for thread, cpu in bot.cpu_by_thread().items()]
        bot.stop()
        web.stop()
    report("HTTPS polls a second, two cores and one",
           f"{rates[1]:.0f} against {rates[0]:.0f}: {rates[1] / rates[0]:.2f}x; "
           f"the busiest thread did {max(spent) / sum(spent):.0%} of the work")
