import ast

import pytest

from gridmagic.languages.python import syntax as cell_syntax


@pytest.mark.parametrize(
    "above",
    [
        "",
        "%%gridcheck --fuse\n%%time\n",
        "%load_ext gridmagic\r\n",
        "files = !ls (\n",
        "if ready:\n\t%time f(x)\n",
        "!echo it's \\\n  long\n",
        "np.zeros?\n",
        "größe = '𝔁'; ",  # noqa: RUF001
        "text = 'a\x0cb\u2028c'\n",
    ],
)
def test_a_span_points_into_the_text_as_typed(above):
    text = f"{above}wanted(1)\n"
    syntax = cell_syntax.read(text)
    assert text[slice(*syntax.span(syntax.tree.body[-1]))] == "wanted(1)"


def test_magics_that_the_parser_meets_out_of_order():
    text = "%pwd\na = 1\n%pwd\nif a:\n    %pwd\n!echo don't\nb = (1\n% 2)\n%pwd\n"
    python = "...\na = 1\n...\nif a:\n    ...\n...\nb = (1\n% 2)\n...\n"
    assert cell_syntax.read(text).python == python


def test_a_wholly_indented_cell():
    text = "%%gridcheck\n    a = 1\n    wanted(1)"
    syntax = cell_syntax.read(text)
    assert text[slice(*syntax.span(syntax.tree.body[-1]))] == "wanted(1)"


@pytest.mark.parametrize("code", ["a = (7\n% 2)", "a = (7\n!= 2)", "a = '''\n%time\n'''"])
def test_python_that_looks_like_a_magic_is_kept(code):
    assert ast.dump(cell_syntax.read(f"%pwd\n{code}").tree.body[1]) == ast.dump(
        ast.parse(code).body[0]
    )


@pytest.mark.parametrize("text", ["%%bash\nls -l | wc $(pwd)", "def f(:", "%pwd\ndef f(:", "\0"])
def test_what_is_not_python(text):
    assert cell_syntax.read(text) is None
