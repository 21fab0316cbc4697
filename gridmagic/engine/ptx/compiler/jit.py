"""Turn a module of LLVM into machine code."""

from __future__ import annotations

from typing import Any

from llvmlite import binding
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock


def load(module: Any, *, optimise: bool) -> Any:
    """Return an execution engine, which owns the code."""
    with global_compiler_lock:  # Numba uses the same LLVM, which is not safe for two threads.
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        binding.initialize_native_asmparser()
        target = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            binding.get_host_cpu_name(), get_host_cpu_features(), opt=int(optimise), jit=True
        )
        module.triple, module.data_layout = target.triple, str(target.target_data)
        parsed = binding.parse_assembly(str(module))
        parsed.verify()
        if optimise:
            tuning = binding.create_pipeline_tuning_options(speed_level=1)
            tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
            passes = binding.create_pass_builder(target, tuning)
            passes.getModulePassManager().run(parsed, passes)
        engine = binding.create_mcjit_compiler(parsed, target)
        engine.finalize_object()
        return engine
