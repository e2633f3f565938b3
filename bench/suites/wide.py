"""Every other way in, each beside its fastest peer."""

from dataclasses import replace

from bench import dialects, jobs, shapes
from bench.files import Table, usual
from bench.model import Case, Figure, Job, Measurements, Suite
from bench.shapes import LINEITEM, NARROW


def _lead_over_fastest_peer(measured: Measurements) -> float:
    peers = [measured["file_fdw"], *([measured["DuckDB"]] if "DuckDB" in measured else [])]
    fastest = min(peer.seconds for peer in peers)
    return fastest / measured["audit_fdw"].seconds


VS_FASTEST_PEER = Figure("vs fastest peer", _lead_over_fastest_peer, at_least=1)
SUMS = "sum(quantity), sum(orderkey), sum(extendedprice), min(shipdate), max(shipmode)"


def _case(name: str, contenders: list[Job]) -> Case:
    return Case(name, contenders, [VS_FASTEST_PEER])


def scan(name: str, file: Table, query: str = "") -> Case:
    contenders = [jobs.audit_fdw(file), jobs.duckdb(file), jobs.file_fdw(file)]
    return _case(name, [replace(job, timed=query or job.timed) for job in contenders])


def built(name: str, file: Table) -> Case:
    product = jobs.without_pushdown(jobs.audit_fdw(file))
    return _case(name, [product, jobs.duckdb(file), jobs.file_fdw(file)])


def validate(file: Table) -> Case:
    timed = "SELECT count(*) FROM audit_fdw.validate('source');"
    product = replace(jobs.audit_fdw(file), timed=timed, fact="rejects", checks={})
    return _case("validate()", [product, jobs.duckdb(file), jobs.file_fdw(file)])


def analyze(file: Table) -> Case:
    checks = {"columns": "SELECT count(*) FROM pg_statistic WHERE starelid = 'source'::regclass;"}
    contenders = [jobs.audit_fdw(file), jobs.file_fdw(file)]
    return _case(
        "ANALYZE", [replace(j, timed="ANALYZE source;", checks=checks) for j in contenders]
    )


def query_cases(scale: float) -> list[Case]:
    # The contenders check different columns in a query that doesn't use the spoiled one.
    file = usual(LINEITEM, scale)
    clean = replace(file, dirty=0)
    grouped = """SELECT returnflag, sum(quantity), sum(extendedprice), max(shipdate)
        FROM source GROUP BY 1 ORDER BY 1;"""
    return [
        scan("one column", file, "SELECT sum(quantity) FROM source;"),
        scan("sums and extremes", file, f"SELECT {SUMS} FROM source;"),
        scan("count(*), clean", clean, "SELECT count(*) FROM source;"),
        scan("WHERE keeps 2%", file, jobs.count_all(LINEITEM, "FROM source WHERE quantity = 7")),
        scan("GROUP BY", file, grouped),
        scan("LIMIT 10, clean", clean, "SELECT orderkey, tax, shipdate FROM source LIMIT 10;"),
        validate(file),
        analyze(file),
    ]


def format_cases(scale: float) -> list[Case]:
    file = usual(LINEITEM, scale)
    return [
        scan("text", replace(file, dialect=dialects.TEXT)),
        scan("hive", replace(file, dialect=dialects.HIVE)),
        scan("clean", replace(file, dirty=0)),
        scan("50% dirty", replace(usual(LINEITEM, scale / 4), dirty=0.5)),
    ]


def column_cases(scale: float) -> list[Case]:
    return [
        scan("200 columns", usual(shapes.WIDE, scale)),
        scan("long text", usual(shapes.LONG_TEXT, scale)),
        scan("jsonb, counted", usual(shapes.JSON, scale)),
        built("jsonb, built (DuckDB only checks it)", usual(shapes.JSON, scale)),
        scan("enum, domain, CHECK", usual(shapes.CHECKED, scale)),
    ]


def size_cases(scale: float) -> list[Case]:
    parts = max(2, round(10_000 * scale))
    return [
        scan("100 rows, clean", Table(LINEITEM, 100, dirty=0)),
        scan(f"{parts:,} files", Table(NARROW, 100 * parts, parts=parts)),
        scan("ten times narrow", usual(NARROW, 10 * scale)),
    ]


SUITES = [
    Suite("queries", "Other statements on lineitem.", query_cases),
    Suite("formats", "lineitem in other formats, and with less and more dirt.", format_cases),
    Suite(
        "columns", "Other columns; the peers skip the CHECK, DuckDB the domain too.", column_cases
    ),
    Suite("sizes", "Tiny, many and huge files.", size_cases),
]
