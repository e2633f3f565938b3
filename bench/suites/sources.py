"""Files as people have them: other dialects, compressed, or hostile."""

from dataclasses import replace

from bench import dialects, jobs
from bench.files import Repeated, usual
from bench.model import Case, Figure, Job, Measurements, Suite, cost_per_byte, growth
from bench.shapes import LINEITEM, NARROW, ORDERS
from bench.suites.wide import VS_FASTEST_PEER

PATHOLOGICAL = {
    "all quotes": '"',
    "no line end": "1,Ada,2,PhD,",
    "a broken quote on every line": f'1,"Ada {"x" * 80},2,PhD,2020\n',
    "a million delimiters in a record": f"1{',' * 1_000_000}\n",
}


def dialect_cases(scale: float) -> list[Case]:
    plain = usual(ORDERS, scale)
    figure = cost_per_byte("audit_fdw", "plain csv", title="time per byte", at_most=1.3)
    return [
        Case(
            name,
            [jobs.audit_fdw(replace(plain, dialect=dialect)), jobs.audit_fdw(plain, "plain csv")],
            [figure],
        )
        for name, dialect in (
            ("CRLF, reordered header, day first, decimal comma", dialects.EUROPEAN),
            ("WIN1252", dialects.WIN1252),
            ("every field quoted", dialects.ALL_QUOTED),
        )
    ]


def _share_of_the_parts(measured: Measurements) -> float:
    parts = measured["decompression"].seconds + measured["plain csv"].seconds
    return measured["audit_fdw"].seconds / parts


def compressed_cases(scale: float) -> list[Case]:
    plain = usual(LINEITEM, scale)
    figures = [Figure("of decompression + plain", _share_of_the_parts, at_most=1), VS_FASTEST_PEER]

    def case(compression: str) -> Case:
        file = replace(plain, compression=compression)
        parts = [jobs.audit_fdw(plain, "plain csv"), jobs.decompression(file)]
        peers = [jobs.file_fdw(file), *([] if compression == "lz4" else [jobs.duckdb(file)])]
        return Case(compression, [jobs.audit_fdw(file), *parts, *peers], figures)

    return [case(compression) for compression in jobs.DECOMPRESS]


def _cancelled(job: Job) -> Job:
    query = job.timed.replace("SELECT", "PERFORM")
    return replace(
        job,
        name="timeout at 20 ms",
        timed=f"DO $$ BEGIN {query} EXCEPTION WHEN query_canceled THEN NULL; END $$;",
        before=f"{job.before} SET statement_timeout = 20;",
        after="RESET statement_timeout;",
        checks={},
    )


def pathological_cases(scale: float) -> list[Case]:
    def scan(piece: str, megabytes: int) -> Job:
        file = Repeated(piece, round(megabytes * 1_000_000 * scale))
        options = "header 'false', initial_reject_limit '0'"
        return replace(jobs.audited_scan(file, NARROW, options, f"{megabytes} MB"), fact=None)

    return [
        Case(
            name,
            [replace(scan(piece, 10), checks={}), scan(piece, 100), _cancelled(scan(piece, 100))],
            [growth("10 MB", "100 MB")],
        )
        for name, piece in PATHOLOGICAL.items()
    ]


SUITES = [
    Suite("dialects", "The same rows in other dialects, beside plain csv.", dialect_cases),
    Suite("compressed", "lineitem, compressed; file_fdw reads from a program.", compressed_cases),
    Suite("pathological", "Input with no good record, at two sizes.", pathological_cases),
]
