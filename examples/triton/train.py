"""A training step of a small gated MLP whose kernels are all autotuned, as a library's are.

Usage: python -m ptxtune.triton train.py. Prints how long the first steps take.
"""

import itertools
import time

import torch
import triton
import triton.language as tl

TOKENS, WIDTH, HIDDEN = 4096, 2048, 5632
TILES = [
    triton.Config({"BM": bm, "BN": bn, "BK": 64}, num_warps=warps, num_stages=stages)
    for bm, bn, warps, stages in itertools.product((64, 128), (64, 128), (4, 8), (3, 4))
]
BLOCKS = [triton.Config({"BLOCK": block}, num_warps=warps) for block in (1024, 2048, 4096) for warps in (4, 8)]


@triton.autotune(TILES, key=["m", "n", "k"])
@triton.jit
def matmul(y, x, w, m, n, k, x_row, x_col, w_row, w_col, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, cols = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    total = tl.zeros((BM, BN), tl.float32)
    for first in range(0, k, BK):
        depth = first + tl.arange(0, BK)
        left = tl.load(x + rows[:, None] * x_row + depth[None, :] * x_col)
        total = tl.dot(left, tl.load(w + depth[:, None] * w_row + cols[None, :] * w_col), total)
    tl.store(y + rows[:, None] * n + cols[None, :], total)


@triton.autotune(BLOCKS, key=["count"])
@triton.jit
def gate_forward(y, gate, value, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + at, at < count).to(tl.float32)
    tl.store(y + at, g * tl.sigmoid(g) * tl.load(value + at, at < count), at < count)


@triton.autotune(BLOCKS, key=["count"])
@triton.jit
def gate_backward(d_gate, d_value, d_y, gate, value, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g, d = tl.load(gate + at, at < count).to(tl.float32), tl.load(d_y + at, at < count)
    s = tl.sigmoid(g)
    tl.store(d_value + at, d * g * s, at < count)
    tl.store(d_gate + at, d * tl.load(value + at, at < count) * s * (1 + g * (1 - s)), at < count)


def product(x, w):
    (m, k), n = x.shape, w.shape[1]
    y = x.new_empty(m, n)
    matmul[lambda c: (m // c["BM"], n // c["BN"])](y, x, w, m, n, k, *x.stride(), *w.stride())
    return y


def blocks(config):
    return (triton.cdiv(config["count"], config["BLOCK"]),)


class GatedMlp(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, w_gate, w_value, w_out):
        gate, value = product(x, w_gate), product(x, w_value)
        hidden = torch.empty_like(gate)
        gate_forward[blocks](hidden, gate, value, gate.numel())
        ctx.save_for_backward(x, w_gate, w_value, w_out, gate, value, hidden)
        return product(hidden, w_out)

    @staticmethod
    def backward(ctx, d_y):
        x, w_gate, w_value, w_out, gate, value, hidden = ctx.saved_tensors
        d_gate, d_value = torch.empty_like(gate), torch.empty_like(gate)
        gate_backward[blocks](d_gate, d_value, product(d_y, w_out.T), gate, value, gate.numel())
        d_x = product(d_gate, w_gate.T) + product(d_value, w_value.T)
        return d_x, product(x.T, d_gate), product(x.T, d_value), product(hidden.T, d_y)


def numbers(rows, cols, scale=1.0):
    return (torch.randn(rows, cols, device="cuda") * scale).bfloat16().requires_grad_()


SHAPES = [(WIDTH, HIDDEN), (WIDTH, HIDDEN), (HIDDEN, WIDTH)]
LEAVES = [numbers(TOKENS, WIDTH), *(numbers(rows, cols, rows**-0.5) for rows, cols in SHAPES)]
D_Y = numbers(TOKENS, WIDTH).detach()


def step():
    y = GatedMlp.apply(*LEAVES)
    return [y, *torch.autograd.grad(y, LEAVES, D_Y)]


def reference():
    x, w_gate, w_value, w_out = leaves = [leaf.detach().float().requires_grad_() for leaf in LEAVES]
    y = (torch.nn.functional.silu(x @ w_gate) * (x @ w_value)) @ w_out
    return [y, *torch.autograd.grad(y, leaves, D_Y.float())]


if __name__ == "__main__":
    for number in range(3):
        began = time.perf_counter()
        step()
        torch.cuda.synchronize()
        print(f"step {number}: {time.perf_counter() - began:.3f} s")
