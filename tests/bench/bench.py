"""Measures serenebot against its baselines, in one run on loopback. See docs/performance.md."""
import argparse
import resource

from addresses import address
from against import against
from costs import changed, cluster, delivery, mature, parsing, unchanged
from handshakes import cores, https
from load import copies, crowd, failover, retention, slow
from mirror import mirror
from rig import Overlap, Rig
from scale import million, million_cluster, ten_million
from standby import standby

USUAL = [unchanged, mature, changed, delivery, parsing, cores, slow]
FURTHER = [cluster, https, crowd, address, mirror, retention, copies, failover, standby,
           against, million, million_cluster, ten_million]
MEASURES = {measure.__name__: measure for measure in USUAL + FURTHER}


def names_of(measures):
    return ", ".join(measure.__name__ for measure in measures)


def run(measure, options):
    for slowness in 1, 2, 4:
        try:
            with Rig(options, slowness) as rig:
                return measure(rig)
        except Overlap:
            print(f"{measure.__name__}: the rounds overlapped; trying longer ones", flush=True)
    raise SystemExit("the machine is too busy for this measure")


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("measures", nargs="*",
                        help=f"by default {names_of(USUAL)}; on request {names_of(FURTHER)}")
    parser.add_argument("--against", metavar="PROGRAM",
                        help="another serenebot, such as a release, for standby and against")
    millions = parser.add_argument_group("for the measures of millions of feeds")
    millions.add_argument("--feeds", type=int)
    millions.add_argument("--entries", type=int, default=2, help="in each feed")
    millions.add_argument("--hosts", type=int, help="for ten_million")
    millions.add_argument("--minutes", type=int, default=10, help="of polling, for ten_million")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for measure in [MEASURES[name] for name in options.measures] or USUAL:
        run(measure, options)


if __name__ == "__main__":
    main()
