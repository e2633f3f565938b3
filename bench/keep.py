"""Keeps the servers up with the cases' tables defined, for a profiler."""

import os
import shlex
import signal
from contextlib import closing

from bench import paths
from bench.cluster import cluster
from bench.measure import schema_name
from bench.model import Case, Engine, Job
from bench.session import Failure


def _define(case: Case, job: Job) -> str:
    """Creates the job's tables, and returns a command that runs it once."""
    server, schema = cluster(job.version), schema_name(case, job)
    job.input.generate()
    with closing(server.connect()) as session:
        session.run(f"CREATE SCHEMA {schema}; SET search_path = {schema}; {job.setup}")
    script = server.folder / f"{schema}.sql"
    lines = (f"SET search_path = {schema};", job.settings, job.before, r"\timing on", job.timed)
    script.write_text("\n".join(lines) + "\n")
    return shlex.join([*server.psql, "-f", str(script)])


def keep(cases: list[Case]) -> None:
    jobs = [(case, job) for case in cases for job in case.jobs if job.engine is Engine.POSTGRESQL]
    for case, job in jobs:
        try:
            print(f"# {case.name}, {job.name}\n{_define(case, job)}")
        except Failure as failure:
            print(f"# {case.name}, {job.name} failed: {failure}")
    for version in sorted({job.version for _, job in jobs}):
        server = cluster(version)
        settings = [f"{name}={value}" for name, value in server.build_settings.items()]
        install = [str(paths.TOOLS / "build"), "install", f"DESTDIR={server.folder}/install"]
        print(f"# Rebuild for new connections to {version} (postmaster {server.postmaster}):")
        print(shlex.join(["env", *settings, *install]))
    print(f"# Ready. Stop with Ctrl-C or: kill {os.getpid()}", flush=True)
    signal.pause()
