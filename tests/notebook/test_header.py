import pytest

from gridmagic.model.splices import spliced
from gridmagic.notebook import header


@pytest.mark.parametrize(
    ("cell", "fused"),
    [
        ("%%gridcheck\nf()", "%%gridcheck --fuse\nf()"),
        ("\n%%gridcheck --strict # why\r\nf()", "\n%%gridcheck --fuse --strict # why\r\nf()"),
        ("%%time\n%%gridcheck\nf()", "%%time\n%%gridcheck --fuse\nf()"),
        ("%%gridcheck\n%%time\nf()", "%%gridcheck --fuse\n%%time\nf()"),
        ("f()\r\n'''\r\n%%gridcheck\r\n'''", "%%gridcheck --fuse --quiet\r\n{}"),
    ],
)
def test_fuse_is_added_to_the_line_that_is_in_force(cell, fused):
    assert spliced(cell, [header.fuse_option(cell, "--quiet")]) == fused.format(cell)


@pytest.mark.parametrize("name", ["Tesla T4", "'Tesla T4'"])
def test_a_device_may_be_named_in_several_words(name):
    options = header.parse(f"--device {name} --strict  # as in Colab").options
    assert (options.device, options.strict) == ("Tesla T4", True)
