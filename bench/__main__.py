"""Times audit_fdw beside its peers, checks that their answers agree, and prints Markdown.

    make bench                                   every suite
    make bench BENCH="standard load"             these suites
    make bench BENCH="standard --case narrow"    only cases with that in their name
    make bench BENCH="standard --keep"           time nothing; keep the server up for a profiler

It fails if a job fails or answers differ; a missed mark is only shown. The standard suite draws
docs/performance.svg, or build/performance.svg if scaled or filtered. Input files are kept in
bench/ of the cache folder (see t/tools/conda-env), and may be deleted at any time.
"""

import argparse
import os
import signal
import sys

from bench import chart, paths, report
from bench.keep import keep
from bench.measure import measure
from bench.model import Result
from bench.suites import SUITES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:14}{s.about}" for name, s in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=list(SUITES))
    parser.add_argument("--case", default="", help="a part of the names of the cases to run")
    parser.add_argument("--scale", type=float, default=1, help="a factor for the files' sizes")
    parser.add_argument("--runs", type=int, default=20, help="the most runs of a job (default: 20)")
    parser.add_argument("--keep", action="store_true", help="define the tables and wait")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be positive")
    return arguments


def save_chart(results: list[Result], for_the_manual: bool) -> None:
    path = paths.TOP / ("docs" if for_the_manual else "build") / "performance.svg"
    title = "Counting every column of a 1% dirty file on one core (shorter is faster)"
    path.write_text(chart.draw(title, results))
    print(f"drew {path}", file=sys.stderr)


def main() -> int:
    arguments = parse_arguments()
    os.umask(0o022)  # The server may read the generated files as another user.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    chosen = {
        name: [case for case in SUITES[name].cases(arguments.scale) if arguments.case in case.name]
        for name in arguments.suites
    }
    every_case = [case for cases in chosen.values() for case in cases]
    if not every_case:
        sys.exit(f"no case has {arguments.case!r} in its name")
    if arguments.keep:
        keep(every_case)
        return 0

    versions = {job.version for case in every_case for job in case.jobs}
    print(report.method(versions, arguments.runs, arguments.scale))
    failed = False
    for name, cases in chosen.items():
        if not cases:
            continue
        results = [measure(case, arguments.runs) for case in cases]
        print(report.section(SUITES[name], results), flush=True)
        if any(result.failures for result in results):
            failed = True
        elif name == "standard":
            save_chart(results, for_the_manual=arguments.scale == 1 and not arguments.case)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
