import pytest

from gridmagic.model.finding import Finding
from gridmagic.model.launch import Argument, CallSite, Launch
from gridmagic.model.overlay import guess_axes, overlays_of


@pytest.mark.parametrize(
    ("shape", "threads", "options", "axes"),
    [
        ((32, 128), (128, 32, 1), {}, ("y", "x")),
        ((128, 32), (128, 32, 1), {"x_last": True}, ("x", "y")),
        ((64, 64), (64, 64, 1), {}, ("x", "y")),
        ((64, 64), (64, 64, 1), {"x_last": True}, ("y", "x")),
        ((32, 128, 3), (128, 32, 1), {}, ("y", "x", None)),
        ((32, 128), (4096, 1, 1), {}, "flat"),
        ((32, 128), (32, 1, 1), {}, ("x", None)),
        ((32, 128), (128, 1, 1), {"every": True}, ("y", "x")),
        ((0, 8), (0, 8, 1), {}, ("x", "y")),
    ],
)
def test_guess(shape, threads, options, axes):
    assert guess_axes(shape, threads, (1, 1, 1), **options) == axes


def test_the_array_to_show_comes_first():
    launch = Launch("k", "any", (1, 1, 1), (8, 8, 1), 0, "ran", CallSite("file", 1))
    launch.findings = (Finding("race", "warning", "About `fits`, to go by its words.", "named"),)
    launch.arguments = (
        Argument("n", "int"),
        Argument("vector", "float32", (64,)),
        Argument("loose", "float32", (3, 90)),
        Argument("fits", "float32", (8, 8)),
        Argument("named", "float32", (2, 2)),
        Argument("known", "float32", (500,), ("y",)),
    )
    found = overlays_of(launch)
    assert [overlay.argument for overlay in found] == [5, 4, 3, 2, 1]
    assert [overlay.plausible for overlay in found] == [True] * 4 + [False]
    assert [overlay.guessed for overlay in found] == [False] + [True] * 4
