"""The throwaway PostgreSQL servers, one a version, started on first use."""

import atexit
import os
import subprocess
import time
from functools import cache
from pathlib import Path

from bench import paths
from bench.session import Failure, Session

# Durable, as a server in service is, and with nothing running behind a measurement's back.
SETTINGS = {
    "fsync": "on",
    "shared_buffers": "1GB",
    "max_wal_size": "16GB",
    "checkpoint_timeout": "1h",
    "autovacuum": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "client_min_messages": "error",
}


class Cluster:
    def __init__(self, version: int) -> None:
        self.build_settings = {
            "PG_CONFIG": str(paths.pg_config(version)),
            "BUILD_DIR": str(paths.TOP / "build" / f"bench{version}"),
        }
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        # The cluster lasts until cat's input ends, so it goes when we do, however we go.
        self._keeper = subprocess.Popen(
            [paths.TOOLS / "with-cluster", "sh", "-c", 'echo "$CLUSTER_DIR"; command -v psql; cat'],
            env={**os.environ, **self.build_settings, "SERVER_OPTIONS": options},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(self._keeper.communicate)
        assert self._keeper.stdout
        folder, psql = (self._keeper.stdout.readline().strip() for _ in range(2))
        if not psql:
            raise Failure(f"could not build for PostgreSQL {version}, or start it")
        self.folder = Path(folder)
        self.psql = [psql, "-X", "-h", folder, "-p", "5432", "-U", "postgres", "-d", "postgres"]
        self.postmaster = int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def connect(self) -> Session:
        self._await_recovery()
        return Session([*self.psql, "-Atq", "-F,", "-v", "ON_ERROR_STOP=1"], echo=r"\echo")

    def _await_recovery(self) -> None:
        """A crash in one case must not fail the next."""
        for _ in range(60):
            if subprocess.run([*self.psql, "-c", ""], capture_output=True).returncode == 0:
                return
            time.sleep(1)


@cache
def cluster(version: int) -> Cluster:
    return Cluster(version)
