import re
from contextlib import suppress

import numpy as np
import pytest
from numba import cuda
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32

import gridmagic
from gridmagic.engine.tracing import tracer
from gridmagic.libraries.numba.cpu import launcher
from gridmagic.model import observation
from gridmagic.model.dimensions import as_dim3
from tests.engine.planted import PLANTED


def findings_of(launch, **options):
    with gridmagic.check(trace=True, **options) as report, suppress(gridmagic.LaunchError):
        launch()
    return [finding for entry in report.launches for finding in entry.findings]


def traced_findings(kernel, config, *args):
    """Return what a trace finds, with no check of the source to add to it or to replace it."""
    seen = observation.Observation(as_dim3(config[0]))
    launcher.replay(kernel, args, as_dim3(config[1]), 0, seen)
    return seen.findings


@pytest.mark.parametrize("name", [name for name, bug in PLANTED.items() if bug.code])
def test_a_planted_bug_is_found_and_named(name):
    bug = PLANTED[name]
    found = traced_findings(bug.kernel, bug.config, *bug.arguments())
    assert {finding.code for finding in found} == {bug.code}
    assert re.search(bug.says, found[0].message)
    assert found[0].culprits
    assert found[0].array or bug.code == "divergent-barrier"


@pytest.mark.parametrize("name", [name for name, bug in PLANTED.items() if not bug.code])
def test_a_correct_lookalike_has_no_finding(name):
    correct = PLANTED[name]
    assert traced_findings(correct.kernel, correct.config, *correct.arguments()) == []


def test_a_lost_update_is_one_finding_that_marks_both_threads():
    bug = PLANTED["histogram_in_two_lines"]
    [race] = findings_of(bug.launch)
    assert race.array == "counts"
    assert [(each.thread[0], each.index) for each in race.culprits] == [(0, (0,)), (4, (0,))]


def test_a_random_state_that_threads_share_is_reported_once_at_the_users_line():
    @cuda.jit
    def kernel(rng, out):
        x = xoroshiro128p_uniform_float32(rng, cuda.threadIdx.x)
        out[cuda.grid(1)] = x + xoroshiro128p_uniform_float32(rng, cuda.threadIdx.x)

    [race] = traced_findings(kernel, (2, 4), create_xoroshiro128p_states(4, 1), np.zeros(8))
    assert re.search(r"rng\[0\].* `.*xoroshiro128p_uniform.*its own state", race.message)
    assert {culprit.file for culprit in race.culprits} == {__file__}


@pytest.mark.parametrize("offset", [0, 64])
def test_a_chunk_is_not_expected_to_cover_its_array(offset):
    @cuda.jit
    def kernel(a, offset):
        i = cuda.grid(1) + offset
        if i < a.size:
            a[i] = 1

    assert traced_findings(kernel, (2, 32), np.zeros(256), offset) == []


def test_a_length_among_the_arguments_makes_no_chunk():
    @cuda.jit
    def kernel(a, n):
        if cuda.grid(1) < n:
            a[cuda.grid(1)] = 1

    [finding] = traced_findings(kernel, (2, 32), np.zeros(256), 200)
    assert "grid=(7,)" in finding.message


@cuda.jit
def copy(source, target):
    i = cuda.grid(1)
    if i < source.size:
        target[i] = source[i]


def test_two_arguments_that_overlap_race():
    a = cuda.to_device(np.arange(64))
    [race] = findings_of(lambda: copy[1, 64](a[:-1], a[1:]))
    assert re.search(
        r"writes target\[0\], and .* reads the same memory as source\[1\]", race.message
    )


def test_two_arguments_that_interleave_do_not_race():
    a = cuda.to_device(np.arange(64))
    assert findings_of(lambda: copy[1, 32](a[::2], a[1::2])) == []


def test_out_of_bounds_stops_the_launch_before_the_access():
    a = cuda.to_device(np.zeros(8))
    with pytest.raises(gridmagic.LaunchError, match=r"target\[4\]"), gridmagic.check(trace=True):
        copy[1, 8](np.ones(8), a[:4])
    assert not a.copy_to_host()[4:].any()


def test_a_fused_launch_names_its_logical_block():
    @cuda.jit
    def rows(a):
        a[cuda.blockIdx.y, cuda.blockIdx.x] = 1

    [error] = [
        finding
        for finding in findings_of(lambda: rows[(2, 70_000), 1](np.zeros((69_999, 2))), fuse=True)
        if finding.severity == "error"
    ]
    assert "thread 0 of block (0, 69999)" in error.message


def test_a_fused_launch_is_judged_for_coverage_on_its_logical_grid():
    @cuda.jit
    def rows(a):
        a[cuda.blockIdx.y * 3 % a.shape[0]] = 1

    fused = gridmagic.fuse(rows)
    [finding] = findings_of(lambda: fused[(1, 4), 1](np.zeros(20)))
    assert "With grid=(1, 20), thread 0 of block (0, 4)" in finding.message


def test_an_empty_grid_reports_only_the_skip():
    with gridmagic.check(trace=True) as report:
        copy[0, 32](np.zeros(0), np.zeros(0))
    [launch] = report.launches
    assert ([finding.code for finding in launch.findings], launch.trace) == (["empty-grid"], None)


def test_past_the_size_limit_a_launch_keeps_no_trace_and_says_so(monkeypatch):
    monkeypatch.setattr(tracer, "MAX_ELEMENTS", 100)
    target = np.zeros(64)
    with gridmagic.check(trace=True) as report:
        copy[1, 64](np.ones(64), target)
    [launch] = report.launches
    assert (launch.trace, target.sum()) == (None, 64)
    assert "128 elements, and the limit is 100" in launch.remarks[0]


@pytest.mark.no_gpu
class TestFreshDeviceArrays:
    def codes(self, source):
        return [
            found.code for found in findings_of(lambda: copy[1, 8](source, np.zeros(source.size)))
        ]

    def test_reading_one_is_a_finding(self):
        assert self.codes(cuda.device_array(8)) == ["uninitialized-read"]

    def test_a_copy_from_the_host_fills_it(self):
        fresh = cuda.device_array(8)
        fresh.copy_to_device(np.zeros(8))
        assert self.codes(fresh) == []

    def test_an_unchecked_launch_may_have_filled_it(self):
        fresh = cuda.device_array(8)
        copy[1, 8](np.zeros(8), fresh)
        assert self.codes(fresh) == []

    @pytest.mark.parametrize(
        ("read", "codes"), [(slice(4), []), (slice(5), ["uninitialized-read"])]
    )
    def test_a_traced_launch_fills_what_it_writes(self, read, codes):
        fresh = cuda.device_array(8)
        findings_of(lambda: copy[1, 4](np.zeros(4), fresh))
        assert self.codes(fresh[read]) == codes


def test_no_barrier_is_advised_where_blocks_race_too():
    @cuda.jit
    def smooth(a):
        i = cuda.grid(1)
        if 0 < i < a.size - 1:
            a[i] = (a[i - 1] + a[i + 1]) / 2

    [found] = findings_of(lambda: smooth[2, 32](np.arange(64.0) ** 2))
    assert found.message.endswith("Write to a second array: no barrier reaches across blocks.")
