"""python -m rondo fleet: one page about all the jobs in a directory."""

import argparse
import sys
from pathlib import Path

from ._native import Error


def _whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 on")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m rondo")
    fleet = parser.add_subparsers(dest="command", required=True).add_parser(
        "fleet",
        help="cluster the jobs of a site",
        description="Reads every *.rondo under DIR, clusters the jobs by their I/O, and writes one offline page.",
        epilog="Example: python -m rondo fleet /site/rondo/2026 -o fleet.html",
    )
    add = fleet.add_argument
    add("directory", type=Path, metavar="DIR")
    add("-o", "--output", type=Path, required=True, metavar="PAGE", help="the HTML file to write")
    add("--features", type=Path, metavar="FILE", help="for the table of jobs; by default PAGE, ending in .parquet")
    add("--jobs", type=_whole_number, metavar="N", help="processes that read; by default one for each processor")
    add("--min-cluster-size", type=_whole_number, metavar="N", help="by default 1 job in 200, and at least 5")
    limit = "skip traces with more calls that must be read one by one; by default a billion"
    add("--max-calls", type=_whole_number, default=10**9, metavar="N", help=limit)
    return parser


def main() -> int:
    arguments = _parser().parse_args()
    try:
        from . import fleet

        fleet.run(
            arguments.directory,
            arguments.output,
            arguments.features,
            processes=arguments.jobs,
            min_cluster_size=arguments.min_cluster_size,
            max_calls=arguments.max_calls,
        )
    except ModuleNotFoundError as error:
        print(f"rondo: the fleet view needs scikit-learn 1.3 or later: {error}", file=sys.stderr)
        return 2
    except (Error, OSError) as error:
        print(f"rondo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
