"""Triton kernels for the tests. MODE 0 is always right."""

import torch
import triton
import triton.language as tl

from stand_in import DEVICE

N = 1000
WRONG, LAZY, FAULTS, HANGS, REFUSED = 1, 2, 3, 4, 5


def numbers(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).to(DEVICE, dtype)


def blocks(meta):
    return (triton.cdiv(meta["n"], meta["BLOCK"]),)


def modes(*numbers):
    return [triton.Config({"BLOCK": 128, "MODE": mode}) for mode in numbers]


def sizes(*numbers):
    return [triton.Config({"BLOCK": size, "MODE": 0}) for size in numbers]


@triton.jit
def scale(y, x, bias, a, n, stride, BLOCK: tl.constexpr, MODE: tl.constexpr):
    tl.static_assert(MODE != 5)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = a * tl.load(x + at * stride, mask=at < n)
    if bias is not None:
        value += tl.load(bias + at, mask=at < n)
    if MODE == 1:
        value *= 1.01
    if MODE == 3:
        at = at.to(tl.int64) - (1 << 40)
    if MODE == 4:
        began = tl.extra.cuda.globaltimer()
        while tl.extra.cuda.globaltimer() - began < 20_000_000_000:
            value += 1
    tl.store(y + at * stride, value, mask=at < (n // 2 if MODE == 2 else n))


@triton.jit
def total(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 0 adds each block's sum to y. MODE 6 needs one block, which stores it."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    part = tl.sum(tl.load(x + at, mask=at < n, other=0))
    if MODE == 6:
        tl.store(y, part)
    else:
        tl.atomic_add(y, part + MODE)


@triton.jit
def add_pair(y, pair, n, negate, EVEN: tl.constexpr, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = None if EVEN else at < n
    value = tl.load(pair[0] + at, mask=mask) + tl.load(pair[1] + at, mask=mask) * pair[2] + MODE
    tl.store(y + at, tl.where(negate, -value, value), mask=mask)


@triton.jit
def with_workspace(y, work, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(work + tl.program_id(0), BLOCK * BLOCK)
    tl.store(y + at, tl.load(x + at, mask=at < n), mask=at < n)


@triton.jit
def through_table(y, table, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(table).to(tl.pointer_type(tl.float32))
    tl.store(y + at, tl.load(x + at, mask=at < 0, other=1), mask=at < n)


@triton.jit
def rounds_midway(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, mask=at < n) * (1 + 0.001 * MODE)
    tl.store(y + at, value.to(tl.bfloat16).to(tl.float32) * 3, mask=at < n)


@triton.jit
def product_by_descriptors(y, x, w, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    row, column = tl.program_id(0) * BM, tl.program_id(1) * BN
    sums = tl.zeros((BM, BN), tl.float32)
    for depth in range(0, k, BK):
        sums = tl.dot(x.load([row, depth]), w.load([depth, column]), sums)
    y.store([row, column], sums.to(tl.float16))


@triton.jit
def copy_by_own_descriptors(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [n, 32], [32, 1], [BLOCK, 32])
    target = tl.make_tensor_descriptor(y, [n, 32], [32, 1], [BLOCK, 32])
    target.store([tl.program_id(0) * BLOCK, 0], source.load([tl.program_id(0) * BLOCK, 0]))


@triton.jit
def row_sums(y, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 1 reads half of each row. MODE 2 drops a tail that is shorter than BLOCK."""
    sums = tl.zeros([BLOCK], tl.float32)
    for first in range(0, n // 2 if MODE == 1 else n // BLOCK * BLOCK if MODE == 2 else n, BLOCK):
        at = first + tl.arange(0, BLOCK)
        sums += tl.load(x + tl.program_id(0) * n + at, mask=at < n, other=0)
    tl.store(y + tl.program_id(0), tl.sum(sums))


def summed(kernel, x):
    y = torch.empty(len(x), device=DEVICE)
    kernel[(len(x),)](y, x, x.shape[1])
    return y


def pairs(*sizes_and_modes):
    return [triton.Config({"BLOCK": size, "MODE": mode}) for size, mode in sizes_and_modes]


def statuses(results, dimension="MODE"):
    return {one.config[dimension]: one.status for one in results.candidates}
