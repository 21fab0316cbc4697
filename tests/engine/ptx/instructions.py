"""Run single instructions over their operands' edge values, and over seeded random ones."""

import itertools

import numpy as np

from gridmagic.engine import ptx
from gridmagic.engine.run import Run
from gridmagic.languages.ptx.syntax import BITS
from tests.engine.ptx.launches import job

SAMPLES = 300


def dtype_of(type_):
    """A bfloat16 and a pair of halves are held as their bits."""
    kind = "f" if type_ in ("f16", "f32", "f64") else "i" if type_[0] == "s" else "u"
    return np.dtype(f"{kind}{max(1, BITS[type_] // 8)}")


def edges(type_):
    dtype = dtype_of(type_)
    if type_ == "pred":
        return np.array([0, 1], dtype)
    if dtype.kind != "f":
        top = 1 << 8 * dtype.itemsize - 1
        values = [0, 1, 2, 7, 16, 31, 32, 33, 63, 64, 255, 256, top - 1, top, top + 1, -2, -1]
        return np.array([value % 2**64 for value in values], "u8").astype(dtype)
    info = np.finfo(dtype)
    values = [0, info.smallest_subnormal, info.tiny - info.smallest_subnormal, info.tiny, 1 / 3]
    values += [0.5, 1, 1 + info.eps, 1.5, 2.5, 65520, 2.0**31, 2.0**63, info.max, np.inf]
    with np.errstate(over="ignore"):
        positive = np.array(values, "f8").astype(dtype)
    return np.concatenate([positive, -positive, np.array([np.nan], dtype)])


def operands(*types):
    """Return an array for each operand: mixtures of edge values, random bits, and small numbers."""
    random = np.random.default_rng(len(types))
    mixtures = list(itertools.product(*map(edges, types[:2])))
    columns = []
    for position, type_ in enumerate(types):
        dtype = dtype_of(type_)
        chosen = [one[position] for one in mixtures] if position < 2 else None
        edge = np.array(chosen or random.choice(edges(type_), len(mixtures)), dtype)
        bits = np.frombuffer(random.bytes(SAMPLES * dtype.itemsize), dtype)
        small = (random.random(SAMPLES) * 40).astype(dtype)
        column = np.concatenate([edge, bits, small])
        columns.append(column & 1 if type_ == "pred" else column)
    return columns


def computed(code, result, types, columns):
    """Run code that computes ``d`` from ``a``, ``b``, ``c`` and ``e``, a thread for each row."""
    names = dict(zip("abce", types, strict=False)) | {"d": result}
    lines = [".reg .b64 i, at; .reg .b16 byte; cvt.u64.u32 i, %ctaid.x;"]
    for name, type_ in names.items():
        size = dtype_of(type_).itemsize
        held = "pred" if type_ == "pred" else f"b{max(16, 8 * size)}"
        lines.insert(1, f".reg .{held} {name};")
        lines += [code] * (name == "d")
        lines.append(f"ld.param.u64 at, [p{name}]; mad.lo.u64 at, i, {size}, at;")
        if type_ != "pred":
            forms = "ld.global.b{} {}, [at];", "st.global.b{} [at], {};"
        else:
            forms = (
                "ld.u8 byte, [at]; setp.ne.u16 {1}, byte, 0;",
                "selp.u16 byte, 1, 0, d; st.u8 [at], byte;",
            )
        lines.append(forms[name == "d"].format(8 * size, name))
    parameters = ", ".join(f".param .u64 p{name}" for name in names)
    module = ptx.LoadedModule(f".entry k({parameters}) {{ {' '.join(lines)} }}")
    out = np.zeros(len(columns[0]), dtype_of(result))
    Run(job(module, len(out), 1, **dict(zip(names, [*columns, out], strict=True)))).go()
    return out


def check(opcode, result, types, reference, *, ulps=0):
    """Compare an instruction, or some code, with a function of its operands' arrays."""
    columns = operands(*types)
    code = opcode if ";" in opcode else f"{opcode} d, {', '.join('abce'[: len(types)])};"
    got = computed(code, result, types, columns)
    with np.errstate(all="ignore"):
        expected = np.asarray(reference(*columns)).astype(got.dtype)
        same = got.view(f"u{got.itemsize}") == expected.view(f"u{got.itemsize}")
        if got.dtype.kind == "f":
            same |= np.isnan(got) & np.isnan(expected)
            same |= (ulps > 0) & (np.abs(got - expected) <= ulps * np.abs(np.spacing(expected)))
    wrong = [
        ([column[i] for column in columns], got[i], expected[i]) for i in np.flatnonzero(~same)
    ]
    assert not wrong, f"{opcode} is wrong {len(wrong)} times (operands, got, expected): {wrong[:3]}"


def exactly(function):
    """Turn a function of Python's unbounded ints into one of arrays, whose results wrap around."""

    def on_arrays(*columns):
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return np.array([int(function(*row)) % 2**64 for row in rows], "u8")

    return on_arrays
