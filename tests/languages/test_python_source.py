import ast
import importlib.util
import linecache
import math

import numba
import pytest
from numba import cuda
from numba import cuda as gpu
from numba.cuda import blockIdx as block_index  # noqa: N813
from numba.cuda import grid

from gridmagic.languages.python import source as python_source
from gridmagic.languages.python.source import UNKNOWN, NoSourceError


def returned(function):
    source = python_source.read(function)
    return source, source.tree.body[-1].value


def through_locals():
    c = cuda
    block, _ = c.blockIdx, c.threadIdx
    return block.y


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda: cuda.grid, "grid"),
        (lambda: gpu.gridDim.z, "gridDim.z"),
        (lambda: numba.cuda.shared.array, "shared.array"),
        (lambda: cuda.atomic.add, "atomic.add"),
        (lambda: cuda.stubs.blockIdx.x, "blockIdx.x"),
        (lambda: grid, "grid"),
        (lambda: block_index.x, "blockIdx.x"),
        (through_locals, "blockIdx.y"),
        (lambda: cuda, ""),
        (lambda: math.sin, None),
        (lambda grid: grid, None),
    ],
)
def test_cuda_names_are_known_under_any_alias(function, name):
    source, node = returned(function)
    assert source.cuda_name(node) == name


def test_a_closure_variable_resolves_to_its_value():
    def make(size):
        @cuda.jit(device=True)
        def inner():
            return size

        return inner

    source, node = returned(make(7))
    assert source.resolve(node) == 7


def test_a_local_with_two_meanings_is_unknown():
    def function(flag):
        index = cuda.blockIdx
        if flag:
            index = cuda.threadIdx
        return index

    source, node = returned(function)
    assert source.resolve(node) is UNKNOWN


def test_a_file_changed_since_its_import_is_not_the_source(tmp_path):
    path = tmp_path / "changing.py"
    path.write_text("def changing():\n    return 1\n")
    spec = importlib.util.spec_from_file_location("changing", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    path.write_text("def changing():\n    return 2\n")
    linecache.checkcache()
    with pytest.raises(NoSourceError, match="source of changing is not available"):
        python_source.read(module.changing)


def test_text_given_to_exec_is_found_in_its_variable():
    namespace = {"text": "def generated():\n    return 41 + 1\n"}
    exec(namespace["text"], namespace)
    assert ast.unparse(returned(namespace["generated"])[1]) == "41 + 1"


@pytest.mark.parametrize("magics", ["", "%%time\n", "%%gridcheck\n%%time\n", "%%capture\n"])
def test_a_function_from_a_cell(kernel, magics):
    body = f"return cuda.grid(1) + {len(magics)}"
    kernel.ok(f"{magics}from numba import cuda\n%precision 3\n@cuda.jit\ndef f():\n    {body}")
    kernel.ok("import ast\nfrom gridmagic.languages.python import source as python_source")
    assert kernel.value("ast.unparse(python_source.read(f).tree.body)") == body


def test_a_copy_leaves_behind_what_others_have_hung_on_a_tree():
    tree = ast.parse("a[i] = b + 1")
    tree.body[0].parent = tree
    copy = python_source.copied(tree)
    assert ast.dump(copy, include_attributes=True) == ast.dump(tree, include_attributes=True)
    assert not hasattr(copy.body[0], "parent")
