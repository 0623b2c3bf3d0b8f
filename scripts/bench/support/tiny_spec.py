"""Specs round a kernel that does next to nothing, so that only the tuner's own costs show."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

PTX = """\
.version 7.0
.target sm_75
.address_size 64

.visible .entry mark(.param .u64 out)
{
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [out];
  cvta.to.global.u64 %rd2, %rd1;
  mov.u32 %r1, 7;
  st.global.u32 [%rd2], %r1;
  ret;
}
"""

SPEC = """\
[kernel]
name = "mark"
ptx = "mark.ptx"

[space]
constraints = {constraints}

[space.dims]
{dims}

[buffers]
out = {{ type = "u32", len = 1, role = "out" }}

[[launch]]
entry = "mark"
grid = ["{grid}"]
block = ["{block}"]
args = ["out"]

[measure]
repeats = 5
stopping = "fixed"
"""


def write_tiny_spec(folder: Path, dims: Mapping[str, Sequence[int]], constraints: Sequence[str] = ()) -> Path:
    """The first two dimensions are the grid and the block."""
    grid, block = list(dims)[:2]
    lines = "\n".join(f"{name} = {list(values)}" for name, values in dims.items())
    (folder / "mark.ptx").write_text(PTX)
    spec = folder / "mark.toml"
    spec.write_text(SPEC.format(constraints=json.dumps(list(constraints)), dims=lines, grid=grid, block=block))
    return spec
