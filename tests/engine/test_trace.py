import gc
import json
import weakref
from contextlib import suppress

import numpy as np
import pytest
from numba import cuda, float32

import gridmagic
from gridmagic.engine.tracing import trace as traces


@cuda.jit
def transpose(a, out):
    tile = cuda.shared.array((32, 32), float32)
    x, y = cuda.grid(2)
    tile[cuda.threadIdx.x, cuda.threadIdx.y] = a[y, x]
    cuda.syncthreads()
    out[x, y] = tile[cuda.threadIdx.x, cuda.threadIdx.y]


@cuda.jit
def count(values, counts):
    cuda.atomic.add(counts, values[cuda.grid(1)], 1)
    values[cuda.grid(1)] = 0


def traced(kernel, config, *args):
    with gridmagic.check(trace=True) as report, suppress(gridmagic.LaunchError):
        kernel[config](*args)
    return report.launches[0].trace


@pytest.fixture(scope="module")
def trace():
    a = np.ones((64, 64), np.float32)
    return traced(transpose, ((2, 1), (32, 32)), a, a.copy())


def test_the_summary_counts_elements_by_state(trace):
    assert {each["name"]: each["elements"] for each in trace.summary()["arrays"]} == {
        "a": {"read": 2048, "written": 0, "conflict": 0, "untouched": 2048},
        "out": {"read": 0, "written": 2048, "conflict": 0, "untouched": 2048},
        "tile": {"read": 1024, "written": 1024, "conflict": 0, "untouched": 0},
    }


def test_the_summary_counts_accesses_per_thread(trace):
    once = {"reads": {"mean": 1, "max": 1}, "writes": {"mean": 1, "max": 1}}
    assert trace.summary()["per_thread"] == {"global": once, "shared": once}


def test_part_of_a_map(trace):
    answer = trace.detail({"kind": "map", "array": 1, "origin": [5, 30], "extent": [2, 4]})
    assert answer["map"]["states"] == "22882288"


def test_a_threads_accesses_phase_by_phase(trace):
    answer = trace.detail({"kind": "thread", "block": [1, 0, 0], "thread": [2, 3, 0]})
    assert [(a["phase"], a["op"], a["array"], a["element"]) for a in answer["accesses"]] == [
        (0, "read", 0, 3 * 64 + 34),
        (0, "write", 2, 2 * 32 + 3),
        (1, "read", 2, 2 * 32 + 3),
        (1, "write", 1, 34 * 64 + 3),
    ]


def test_a_warps_sectors_and_bank_conflicts(trace):
    requests = trace.detail({"kind": "warp", "block": [1, 0, 0], "warp": 5})["requests"]
    assert [(each["sectors"], each["ideal"], each["bank_ways"]) for each in requests] == [
        (4, 4, None),
        (None, None, 32),
        (None, None, 32),
        (32, 4, None),
    ]


def test_a_shared_elements_threads_in_one_block(trace):
    answer = trace.detail({"kind": "element", "array": 2, "element": 1, "block": [1, 0, 0]})
    assert [(a["block"], a["thread"], a["op"]) for a in answer["accesses"]] == [
        ([1, 0, 0], [0, 1, 0], "write"),
        ([1, 0, 0], [0, 1, 0], "read"),
    ]


def test_detail_is_of_the_data_as_it_was_and_changes_nothing():
    counts = np.zeros(2, np.int32)
    trace = traced(count, (2, 2), np.array([0, 1, 1, 0]), counts)
    answer = trace.detail({"kind": "element", "array": 1, "element": 1})
    assert [(a["block"][0], a["thread"][0]) for a in answer["accesses"]] == [(0, 1), (1, 0)]
    assert counts.tolist() == [2, 2]


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"kind": "thread", "block": [2, 0, 0], "thread": [0, 0, 0]},
        {"kind": "thread", "block": "all", "thread": [0, 0, 0]},
        {"kind": "warp", "block": [0, 0, 0], "warp": -1},
        {"kind": "element", "array": 0, "element": 4096},
        {"kind": "map", "array": 3, "origin": [0, 0], "extent": [1, 1]},
    ],
)
def test_a_bad_query_is_refused(trace, query):
    with pytest.raises(ValueError, match=r"Ask about|out of range|no index"):
        trace.detail(query)


def test_the_saved_sample_is_the_thread_that_went_wrong():
    summary = traced(count, (2, 64), np.arange(128), np.zeros(100, np.int32)).summary()
    sample = summary["sample"]["thread"]
    assert (summary["complete"], sample["block"], sample["thread"]) == (
        False,
        [1, 0, 0],
        [36, 0, 0],
    )


def test_a_large_busy_launch_saves_little():
    @cuda.jit
    def kernel(arrays):
        for turn in range(300):
            arrays[turn % 20][turn, cuda.grid(1)] += 1

    trace = traced(kernel, (2, 64), tuple(np.zeros((300, 500), np.float32) for _ in range(20)))
    assert len(json.dumps(trace.summary(), indent=1)) < 200_000


def test_a_trace_keeps_no_array_alive():
    host, device = np.zeros(4, np.int64), cuda.to_device(np.zeros(4, np.int32))
    references = [weakref.ref(each) for each in (host, device, device.gpu_data)]
    trace = traced(count, (1, 4), host, device)
    del host, device
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
    assert trace.detail({"kind": "element", "array": 1, "element": 0})["total"] == 4


def test_old_traces_give_up_their_memory_and_keep_their_summary(monkeypatch):
    monkeypatch.setattr(traces, "MAX_KEPT_BYTES", 1000)
    old, new = (traced(count, (1, 4), np.zeros(64, int), np.zeros(4, int)) for _ in range(2))
    assert old.summary() == new.summary()
    with pytest.raises(ValueError, match="Run the cell again"):
        old.detail({"kind": "warp", "block": [0, 0, 0], "warp": 0})
