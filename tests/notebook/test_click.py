"""Which buttons a report gets, and what a click does in the kernel."""

import pytest

from gridmagic.notebook.bundle import MIME_TYPE
from tests.notebook.live import RefusedError, ask, run

KERNEL = "@cuda.jit\ndef mark(a):\n    a[cuda.blockIdx.y] += 1\n"
TWIN = KERNEL.replace("mark", "twin")
REFUSED = "mark[(1, 70_000), 1](a)"
SETUP = """
from contextlib import suppress
a, x = np.zeros(70_000), 0
batches = (np.zeros(70_000) for _ in range(3))

def launch():
    mark[(1, 70_000), 1](a)
"""


@pytest.fixture
def fresh(kernel):
    kernel.ok(SETUP)
    kernel.ok(KERNEL, cell_id="kernel")
    return kernel


def check(kernel, body, options="", **named):
    return kernel.run(f"%%gridcheck {options}\n{body}", **named)


def shown(reply):
    return reply.displays[-1][MIME_TYPE]


@pytest.mark.parametrize(
    "body",
    [
        REFUSED,
        f"x += 1\n{REFUSED}",
        f"mark[0, 1](a[:0])\n{REFUSED}",
        f"if x == 0:\n    {REFUSED}",
        f"for n in range(3):\n    x += n\n{REFUSED}",
        "mark[(1, 70_000), 1](np.array([0.0 for _ in a]))",
        "configured = mark[(1, 70_000), 1]\nconfigured(a)",
    ],
)
def test_a_refusal_at_the_top_level_may_be_rerun(fresh, body):
    assert shown(check(fresh, body))["caution"] is None


@pytest.mark.parametrize(
    "body",
    [
        "for b in batches: mark[(1, 70_000), 4](b)",
        "for b in batches:\n    mark[(1, 70_000), 4](b)\n    break",
        f"while True:\n    {REFUSED}",
        "[mark[(1, 70_000), 4](b) for b in batches]",
        "launch()",
        f"(lambda: {REFUSED})()",
        f"%time {REFUSED}",
        f"exec({REFUSED!r})",
        f"mark[1, 1](a)\n{REFUSED}",
    ],
)
def test_a_cell_that_stopped_part_way_is_only_edited(fresh, body):
    assert "stopped part-way" in shown(check(fresh, body))["caution"]


@pytest.mark.no_gpu
def test_a_launch_that_failed_as_it_ran_counts_as_run(fresh):
    failing = "with suppress(gridmagic.LaunchError):\n    mark[(1, 5), 1](a[:3])"
    assert "stopped part-way" in shown(check(fresh, f"{failing}\n{REFUSED}"))["caution"]


def test_the_plan_is_one_small_insertion(fresh):
    plan = ask(fresh, check(fresh, REFUSED, cell_id="checked"), "plan", fix=0)
    text = f"%%gridcheck \n{REFUSED}"
    assert plan["checked"] == {"before": text, "after": text, "cell_id": "checked", "changes": []}
    assert plan["edits"] == [
        {
            "before": KERNEL,
            "after": f"@gridmagic.fuse\n{KERNEL}",
            "cell_id": "kernel",
            "changes": [[0, 0, "@gridmagic.fuse\n"]],
        }
    ]


def test_binding_fuses_the_kernel_and_runs_no_cell(fresh):
    fresh.ok(f"{KERNEL}x += 1", cell_id="kernel")
    assert ask(fresh, check(fresh, REFUSED), "bind", fix=0) is None
    fresh.ok(REFUSED)
    assert fresh.value("[x, a.min(), a.max()]") == [1, 1, 1]


def test_one_click_fixes_every_refused_kernel(fresh):
    fresh.ok(KERNEL + TWIN, cell_id="kernel")
    both = f"{REFUSED}\n{REFUSED.replace('mark', 'twin')}"
    reply = check(fresh, both, "--dry-run")
    (edit,) = ask(fresh, reply, "plan", fix=1)["edits"]
    assert edit["after"] == f"@gridmagic.fuse\n{KERNEL}@gridmagic.fuse\n{TWIN}"
    ask(fresh, reply, "bind", fix=1)
    fresh.ok(both)
    assert fresh.value("[a.min(), a.max()]") == [2, 2]


def test_a_second_kernel_is_offered_from_the_edited_text(fresh):
    fresh.ok(KERNEL + TWIN, cell_id="kernel")
    reply = check(fresh, REFUSED)
    (first,) = ask(fresh, reply, "plan", fix=0)["edits"]
    ask(fresh, reply, "bind", fix=0)
    (second,) = ask(fresh, check(fresh, REFUSED.replace("mark", "twin")), "plan", fix=0)["edits"]
    assert second["before"] == first["after"]


@pytest.mark.parametrize("kind", ["plan", "bind", "keep"])
@pytest.mark.parametrize("since", [KERNEL.replace("+= 1", "+= 2"), "del mark"])
def test_an_old_offer_never_touches_a_newer_kernel(fresh, kind, since):
    reply = check(fresh, REFUSED)
    fresh.ok(since, cell_id="kernel")
    with pytest.raises(RefusedError, match="mark has been defined anew"):
        ask(fresh, reply, kind, fix=0)


def test_an_offer_outlasts_a_second_run_of_the_same_definition(fresh):
    reply = check(fresh, REFUSED)
    fresh.ok(KERNEL, cell_id="kernel")
    ask(fresh, reply, "bind", fix=0)
    fresh.ok(REFUSED)
    assert fresh.value("a.min()") == 1


def test_a_report_stores_a_fix_once(fresh):
    body = "for rows in range(70_000, 70_200):\n    mark[(1, rows), 1](np.zeros(rows))"
    first, *others = shown(check(fresh, body, "--dry-run"))["launches"]
    assert "+@gridmagic.fuse" in first["rewrite"]["diff"]
    assert [launch["rewrite"] for launch in others] == [{"id": 0}] * 199


def test_no_fixes_hides_the_offer(fresh):
    (launch,) = shown(check(fresh, REFUSED, "--no-fixes"))["launches"]
    assert (launch["rewrite"], launch["findings"][0]["fixes"]) == (None, [])


class TestWithoutTheExtension:
    @pytest.mark.parametrize(
        "definition",
        ["", KERNEL, f"exec({KERNEL.replace('+=', '=')!r})\n"],
        ids=["above", "in the cell", "generated"],
    )
    def test_the_unchanged_cell_then_runs(self, fresh, definition):
        body = f"{definition}{REFUSED}  # unedited"
        ask(fresh, check(fresh, body), "keep", fix=0)
        assert check(fresh, body).status == "ok"
        assert fresh.report()["launches"][0]["outcome"] == "fused"
        assert fresh.value("[a.min(), a.max()]") == [1, 1]

    def test_the_text_names_its_cell_holds_all_fixes_and_outlasts_a_rerun(self, fresh):
        fresh.ok(KERNEL + TWIN, cell_id="kernel")
        number = fresh.value("len(In)") - 2
        both = f"{REFUSED}\n{REFUSED.replace('mark', 'twin')}"
        ask(fresh, check(fresh, both), "keep", fix=0)
        kept = ask(fresh, check(fresh, both), "keep", fix=0)["cells"]
        text = f"@gridmagic.fuse\n{KERNEL}@gridmagic.fuse\n{TWIN}"
        assert kept == [{"name": f"cell [{number}], which defines mark", "text": text}]
        assert shown(check(fresh, both))["kept"] == kept
        fresh.ok(text, cell_id="kernel")
        assert shown(check(fresh, both))["kept"] == []


def test_a_cell_is_known_by_the_id_that_colab_gives_it(fresh):
    run(fresh, KERNEL, colab={"cell_id": "from-colab"})
    (edit,) = ask(fresh, check(fresh, REFUSED), "plan", fix=0)["edits"]
    assert edit["cell_id"] == "from-colab"
