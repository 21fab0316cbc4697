"""Both CUDA C++ compilers, each where it is installed."""

import pytest

from gridmagic.languages.cuda import compilers
from gridmagic.languages.cuda.compilers import CompileError, NoCompilerError, clang, nvrtc

T4 = (7, 5)
EMPTY = 'extern "C" __global__ void k() {}'


def compiled(code, *options, names=(), kind="ptx", capability=T4):
    return compilers.compile_cuda.__wrapped__(code, options, names, capability, kind)


@pytest.fixture
def with_nvrtc():
    if not nvrtc.library():
        pytest.skip("NVRTC is not installed")


@pytest.fixture
def with_clang(monkeypatch):
    if not clang.program():
        pytest.skip("ziglang is not installed")
    monkeypatch.setattr(nvrtc, "library", lambda: None)


@pytest.fixture(params=["nvrtc", "clang"])
def either(request):
    request.getfixturevalue(f"with_{request.param}")


@pytest.mark.parametrize(
    "option", ["-DNAME=chosen", "--define-macro=NAME=chosen", "-D NAME=chosen"]
)
def test_macros_are_defined(either, option):
    assert ".entry chosen" in compiled('extern "C" __global__ void NAME() {}', option).text


def test_headers_are_found_in_a_given_folder(either, tmp_path):
    (folder := tmp_path / "mes en-têtes").mkdir()
    (folder / "mine.h").write_text(EMPTY)
    assert ".entry k" in compiled('#include "mine.h"', f"-I{folder}").text


def test_name_expressions_give_symbols(either):
    code = (
        "namespace n { __device__ int v; template <class T> __global__ void k(T* a) { *a = v; } }"
    )
    result = compiled(code, names=("n::k<float>", "&n::v"))
    assert result.symbols == {"n::k<float>": "_ZN1n1kIfEEvPT_", "&n::v": "_ZN1n1vE"}
    assert ".entry _ZN1n1kIfEEvPT_" in result.text
    assert "gridmagic" not in result.text.replace(str(compilers.__path__[0]), "").split(".file")[0]


def test_a_kernel_may_be_declared_and_specialised_and_call_a_plain_function(either):
    code = """
        int one() { return 1; }
        extern "C" __global__ void k(int*);
        extern "C" __global__ void __launch_bounds__(64) k(int* a) { *a = one(); }
        template <class T> __global__ void t(T* a) {}
        template <> __global__ void t<int>(int* a) { *a = 2; }
    """
    result = compiled(code, "--device-as-default-execution-space", names=("t<int>",))
    assert f".entry {result.symbol('t<int>')}(" in result.text
    assert ".maxntid 64" in result.text.partition(".entry k(")[2]


def test_an_error_names_the_users_line(either):
    with pytest.raises(CompileError, match=r"^kernel.cu\(2\): error: .*identifier .b.") as caught:
        compiled("// café, no error: here\r\n__global__ void k(int* a) { *a = b; }")
    assert "*a = b;" in caught.value.log


def test_nvrtc_makes_machine_code(with_nvrtc):
    assert compiled(EMPTY, kind="cubin", capability=(9, 0)).data.startswith(b"\x7fELF")


def test_a_gpu_newer_than_nvrtc_gets_its_newest_target(with_nvrtc):
    assert f".target sm_{nvrtc.target((99, 0))}" in compiled(EMPTY, capability=(99, 0)).text
    assert nvrtc.target((99, 0)) >= 90


@pytest.mark.parametrize("header", ["cuda_fp16.h", "cooperative_groups.h", "cupy/complex.cuh"])
def test_clang_refuses_the_libraries_headers_by_name(with_clang, header):
    with pytest.raises(NoCompilerError, match=f"<{header}> is a header .* need NVRTC"):
        compiled(f"#include <{header}>\n{EMPTY}")


def test_clang_does_not_blame_nvrtc_for_a_header_of_the_users(with_clang):
    with pytest.raises(CompileError, match=r"'custom\.h' file not found"):
        compiled('#include "custom.h"')


def test_with_no_compiler_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(nvrtc, "library", lambda: None)
    monkeypatch.setattr(clang, "program", lambda: None)
    with pytest.raises(NoCompilerError, match=r"gridmagic\[cpp\]"):
        compiled(EMPTY)
