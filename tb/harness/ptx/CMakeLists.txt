# The PTX front end and the warp executor. They need no SystemC and hold no barrier logic.
cbar_library(ptx
  SOURCES
    global_memory.cpp lane_groups.cpp module.cpp program.cpp
    syntax/demangle.cpp syntax/expression_parser.cpp syntax/lexer.cpp syntax/parser.cpp syntax/syntax.cpp
    link/function_builder.cpp link/fusion.cpp link/layout.cpp link/symbols.cpp
    polling/evidence.cpp polling/history.cpp polling/path.cpp polling/prover.cpp
    isa/barrier_ops.cpp isa/bit_ops.cpp isa/collective_ops.cpp isa/compare_ops.cpp isa/context.cpp
    isa/control_ops.cpp isa/convert_ops.cpp isa/copy_ops.cpp isa/decoder.cpp isa/float_format.cpp isa/float_ops.cpp
    isa/function_ops.cpp isa/integer_ops.cpp isa/move_ops.cpp isa/runtime_calls.cpp isa/special_functions.cpp
    isa/matrix.cpp isa/matrix_ops.cpp isa/tensor_ops.cpp isa/warpgroup_ops.cpp
    isa/special_registers.cpp isa/sync_forms.cpp isa/video_ops.cpp
  # In a unit of their own, the compiler does not run out of room to inline these.
  APART warp.cpp isa/addressing.cpp isa/memory_ops.cpp
  PRIVATE_LINKS fmt::fmt)

# The host must not fuse what the kernel keeps apart. No floating-point exception is ever read.
target_compile_options(cbar_ptx PRIVATE -ffp-contract=off -fno-trapping-math -fno-math-errno)
