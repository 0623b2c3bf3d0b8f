"""Writes triton.ptx, the corpus's sample of Triton's output. Needs the triton wheel and no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit  # type: ignore[untyped-decorator, unused-ignore]
def row_sums(out: tl.tensor, data: tl.tensor, n: tl.int32, BLOCK: tl.constexpr) -> None:
    for row in range(tl.program_id(0), n, tl.num_programs(0)):
        columns = tl.arange(0, BLOCK)
        tl.store(out + row, tl.sum(tl.load(data + row * n + columns, mask=columns < n, other=0.0)))


def main() -> None:
    signature = {"out": "*fp32", "data": "*fp32", "n": "i32", "BLOCK": "constexpr"}
    source = triton.compiler.ASTSource(row_sums, signature, constexprs={"BLOCK": 512})
    kernel = triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": 4})
    # The debug sections and file names spell out folders of the machine that this ran on.
    text = re.sub(r"\t\.section.*", "", kernel.asm["ptx"], flags=re.DOTALL)
    Path(__file__).with_name("triton.ptx").write_text(re.sub(r'"/.*/', '"', text))


if __name__ == "__main__":
    main()
