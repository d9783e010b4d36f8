"""This build beside another program, such as the one before a change, in turns."""
import statistics

from bots import SERENEBOT, Bot
from load import hold_requests
from publishers import Site
from rig import Rig, Rounds, compare, report


def cost_of_304(rig, program):
    site = rig.start(Site, entries=2)
    bot = rig.start(Bot, interval=rig.interval(6), program=program)
    return Rounds(bot, site, site.urls(3000, 1000)).median()


def memory_in_flight(rig, program):
    return hold_requests(rig, program)[0].peak_megabytes()


def in_turns(rig, measure):
    """The medians of three turns each: this build's, and the other's."""
    def turn(program):
        with Rig(rig.options, rig.slowness) as own:
            return measure(own, program)
    turns = [(turn(SERENEBOT), turn(rig.options.against)) for _ in range(3)]
    return map(statistics.median, zip(*turns))


def against(rig):
    if not rig.options.against:
        raise SystemExit("name the other program with --against")
    compare("304, against the other program", *in_turns(rig, cost_of_304))
    ours, theirs = in_turns(rig, memory_in_flight)
    report("Memory with 5,500 requests in flight",
           f"{ours:.0f} MB against {theirs:.0f} MB: {ours / theirs:.2f}x")
