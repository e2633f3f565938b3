"""Every suite, in the order of a full run."""

from bench.suites import load, parallel, rejects, sources, standard, wide

SUITES = {
    suite.name: suite
    for module in (standard, rejects, sources, load, wide, parallel)
    for suite in module.SUITES
}
