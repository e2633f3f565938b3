"""Two cores beside one. The planner is allowed a worker, and is not pushed to use it."""

from dataclasses import replace

from bench import jobs, shapes
from bench.files import usual
from bench.model import Case, Figure, Job, Suite, speedup

SPEEDUP = speedup("two cores", "one core", at_least=1.7)
SERIAL_SHARE = Figure(
    "serial share by Amdahl's law", lambda measured: 100 * (2 / SPEEDUP.compute(measured) - 1), "%"
)


def case(name: str, job: Job) -> Case:
    parallel = jobs.with_setting(job, "max_parallel_workers_per_gather = 1")
    contenders = [replace(job, name="one core"), replace(parallel, name="two cores", cores=2)]
    return Case(name, contenders, [SPEEDUP, SERIAL_SHARE])


def cases(scale: float) -> list[Case]:
    scans = {shape.name: jobs.audit_fdw(usual(shape, scale)) for shape in shapes.STANDARD}
    zipped = replace(usual(shapes.LINEITEM, scale), compression="gzip", parts=16)
    return [
        *(case(name, job) for name, job in scans.items()),
        *(case(f"{name}, no pushdown", jobs.without_pushdown(job)) for name, job in scans.items()),
        case("ten times narrow", jobs.audit_fdw(usual(shapes.NARROW, 10 * scale))),
        case(
            "ten times narrow, clean",
            jobs.audit_fdw(replace(usual(shapes.NARROW, 10 * scale), dirty=0)),
        ),
        case("16 gzip files", jobs.audit_fdw(zipped)),
    ]


SUITES = [Suite("parallel", "The leader and one worker on two cores, beside one core.", cases)]
