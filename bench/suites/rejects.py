"""What the error log costs."""

from dataclasses import replace

from bench import dialects, jobs
from bench.files import Table, usual
from bench.model import Case, Figure, Suite, speedup
from bench.shapes import NARROW

ADDED = Figure(
    "added by logging",
    lambda measured: 1000 * (measured["audit_fdw"].seconds - measured["clean file"].seconds),
    unit=" ms",
    at_most=10,
)


def half_dirty(name: str, scale: float) -> Case:
    # With its default, DuckDB 1.5 neither returns nor rejects 8% of the long file's records.
    dialect = replace(dialects.CSV, duckdb=f"{dialects.CSV.duckdb}, parallel=false")
    file = replace(usual(NARROW, scale), dirty=0.5, dialect=dialect)
    figure = speedup("audit_fdw", "DuckDB", at_least=4)
    return Case(name, [jobs.audit_fdw(file), jobs.duckdb(file)], [figure])


def cases(scale: float) -> list[Case]:
    clean, dirty = Table(NARROW, 100, dirty=0), Table(NARROW, 100, dirty=0.05)
    baseline = replace(jobs.audit_fdw(replace(dirty, cleaned=True), "clean file"), checks={})
    return [
        Case(
            "100 clean rows",
            [jobs.audit_fdw(clean), jobs.file_fdw(clean)],
            [speedup("audit_fdw", "file_fdw", at_least=1)],
        ),
        Case("100 rows, 5% dirty", [jobs.audit_fdw(dirty), jobs.duckdb(dirty), baseline], [ADDED]),
        half_dirty("half dirty, short", scale * 0.04),
        half_dirty("half dirty, long", scale * 0.4),
    ]


SUITES = [Suite("rejects", "The cost of the error log, from no reject to a million.", cases)]
