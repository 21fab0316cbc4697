"""Inline assembly reaches the engine unchecked. Whatever it is, it runs or is refused."""

import random

import numpy as np

from gridmagic.engine import ptx
from gridmagic.engine.ptx.compiler.code import RULES
from gridmagic.engine.run import Run
from gridmagic.languages.ptx.syntax import BITS
from tests.engine.ptx.launches import job

OPERANDS = (
    "p h r r r r x x f f d q v 0 -1 70 1.5 0f7FC00000 _ !p %tid.x r|p {r,r} {h,h,h,h} {} (r) "
    "[x] [x] [x+3] [r] [0] [tile+8] [own] [a] [t+4] tile own a g k end"
)
MODULE = """.func (.param .b32 u) g(.param .b64 w) { ret; }
.entry k(.param .u64 a) {
    .reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 x; .reg .f32 f; .reg .f64 d; .reg .b128 q;
    .reg .v2 .f32 v; .shared .b8 tile[16]; .local .b8 own[16]; .param .b64 t;
    ld.param.u64 x, [a];
    %s
end:
}"""


def nonsense(choose):
    operation = choose.choice(sorted(RULES))
    rule = choose.choice(RULES[operation])
    modifiers, types = sorted(rule.modifiers - set(BITS)), sorted(rule.types)
    words = choose.sample(modifiers, min(len(modifiers), choose.randrange(3)))
    words += choose.choices(types, k=choose.choice([1, 1, 1, 2])) if types else []
    count = max(0, rule.emit.__code__.co_argcount - 1 + choose.choice([0, 0, 0, 1, 2]))
    operands = choose.choices(OPERANDS.split(), k=count)
    return (
        f"{choose.choice(['', '', '@!p '])}{'.'.join([operation, *words])} {', '.join(operands)};"
    )


def test_random_instructions_run_or_are_refused():
    choose, ran, failures = random.Random(0), 0, []
    for text in (nonsense(choose) for _ in range(600)):
        try:
            Run(job(ptx.LoadedModule(MODULE % text), 1, 2, a=np.zeros(8))).go()
            ran += 1
        except (ptx.UnsupportedPtxError, ptx.KernelTrapError):
            pass
        except Exception as error:
            failures.append(f"{text} {error!r}")
    assert not failures, "\n".join(failures)
    assert ran > 30
