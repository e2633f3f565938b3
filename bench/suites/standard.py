"""The headline: three files, every column counted."""

from dataclasses import replace
from functools import partial

from bench import jobs, shapes
from bench.files import usual
from bench.model import Case, Suite, speedup

FIGURES = [
    speedup("audit_fdw", "DuckDB", at_least=2, mean_at_least=3),
    speedup("audit_fdw", "file_fdw", at_least=3.5, mean_at_least=5),
    speedup("no pushdown", "DuckDB", at_least=1.5, mean_at_least=2),
    speedup("no pushdown", "file_fdw", at_least=3, mean_at_least=3.5),
]


def cases(scale: float, version: int) -> list[Case]:
    def case(shape: shapes.Shape) -> Case:
        file = usual(shape, scale)
        product = replace(jobs.audit_fdw(file), version=version)
        row_by_row = replace(jobs.without_pushdown(product), name="no pushdown")
        contenders = [product, row_by_row, jobs.duckdb(file), jobs.file_fdw(file)]
        return Case(shape.name, contenders, FIGURES)

    return [case(shape) for shape in shapes.STANDARD]


SUITES = [
    Suite(
        "standard",
        "`count()` of every column, 1% dirty; audit_fdw also with `aggregate_pushdown` off.",
        partial(cases, version=18),
    ),
    Suite(
        "pg15",
        "The standard files with audit_fdw on PostgreSQL 15; file_fdw needs 18 to skip rows.",
        partial(cases, version=15),
    ),
]
