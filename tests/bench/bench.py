"""Measures serenebot against its baselines, in one run on loopback. See docs/performance.md."""
import argparse
import os
import resource
from pathlib import Path

import miniflux
from addresses import address
from against import against
from cores import cores
from costs import delivery, mature, parsing
from full_size import million_cluster
from isolation import isolate
from load import copies, crowd, failover, retention, slow
from mirror import mirror
from polls import cluster, polls
from rig import patiently
from scale import million, ten_million
from standby import standby

USUAL = [polls]
FURTHER = [cluster, mature, delivery, parsing, cores, slow, crowd, address, mirror, retention,
           copies, failover, standby, against, million, million_cluster, ten_million]
MEASURES = {measure.__name__: measure for measure in USUAL + FURTHER}


def names_of(measures):
    return ", ".join(measure.__name__ for measure in measures)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("measures", nargs="*",
                        help=f"by default {names_of(USUAL)}; on request {names_of(FURTHER)}")
    parser.add_argument("--against", metavar="PROGRAM",
                        help="another serenebot, such as a release, for standby and against")
    real = parser.add_argument_group("for polls and cluster")
    real.add_argument("--folder", type=Path, help="of real feeds, in place of generated ones")
    real.add_argument("--alone", action="store_true", help="leave out Miniflux and libcurl")
    real.add_argument("--during", metavar="COMMAND",
                      help="a shell command to start with each of serenebot's rounds and interrupt "
                      "at its end, such as 'perf record -g -o $ROUND.perf -p $PIDS'")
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
    measures = [MEASURES[name] for name in options.measures] or USUAL
    if polls in measures and not options.alone:
        miniflux.install()
    isolate()
    # OpenSSL's stock settings, since a machine's own may choose a dearer key exchange.
    os.environ["OPENSSL_CONF"] = os.devnull
    for measure in measures:
        patiently(measure, options)


if __name__ == "__main__":
    main()
