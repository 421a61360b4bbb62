"""Launches kernels that this project did not write: workload.py operators|torch|triton|cupy."""

import sys
from typing import Any


def operators() -> None:
    """About twenty everyday PyTorch operators."""
    import torch
    from torch.nn import functional

    torch.manual_seed(1)
    a = torch.randn(1024, 1024, device="cuda")
    rows = torch.randint(0, 1024, (2048,), device="cuda")
    small = a[:256, :256].contiguous()
    heads = torch.randn(2, 4, 256, 64, device="cuda", dtype=torch.half)
    a + a
    a.relu()
    functional.gelu(a)
    a.t().contiguous()
    a.half()
    a.sum()
    a.sum(0)
    a.mean(1)
    a.argmax(1)
    a.softmax(1)
    functional.layer_norm(a, (1024,))
    a.cumsum(1)
    a[rows]
    torch.cat([a, a], 1)
    functional.max_pool2d(a.view(4, 16, 128, 128), 2)
    a @ a[0]
    small @ small
    small.half() @ small.half()
    functional.scaled_dot_product_attention(heads, heads, heads)


def more_operators() -> None:
    import torch
    from torch.nn import functional

    operators()
    a = torch.randn(1024, 1024, device="cuda")
    images = a.view(4, 16, 128, 128)
    rows = torch.randint(0, 1024, (1024,), device="cuda")
    columns = torch.randint(0, 1024, (1024, 256), device="cuda")
    heads = torch.randn(2, 4, 256, 64, device="cuda")
    a.gather(1, columns)
    a.clone().scatter_add_(1, columns, a)
    a.clone().index_add_(0, rows, a)
    functional.embedding(rows, a)
    a.flip(0)
    a.roll(3, 1)
    a.tril()
    a.cumsum(0)
    a.var(1)
    a.log_softmax(0)
    a[:128].sort(1)
    a[:128].topk(8, 1)
    a.histc(256, -4, 4)
    functional.avg_pool2d(images, 3)
    functional.interpolate(images[:1], scale_factor=2, mode="bilinear")
    functional.pad(images, (1, 1, 1, 1), mode="reflect")
    functional.group_norm(images, 4)
    functional.conv2d(images[:1], torch.randn(16, 1, 3, 3, device="cuda"), groups=16)
    functional.cross_entropy(a, rows)
    functional.scaled_dot_product_attention(heads, heads, heads)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
        functional.scaled_dot_product_attention(
            heads.half(), heads.half(), heads.half()
        )
    a.t() @ a[0]
    torch.bmm(heads[0], heads[0].transpose(1, 2))
    torch.fft.rfft(a)


def triton_kernels() -> None:
    """Triton kernels, as PyTorch's compiler generates them."""
    import torch

    def fused(x: Any) -> Any:
        return (x * 2).sin() + x.t(), x.softmax(1), (x * x).sum(0)

    torch.compile(fused)(torch.randn(1024, 1024, device="cuda"))


def cupy_kernels() -> None:
    import cupy

    a = cupy.arange(1 << 20, dtype=cupy.float32).reshape(1024, 1024)
    a * a + 1
    a.T.copy()
    a.max(axis=0)
    a[::2, ::3].copy()
    cupy.where(a > 5, a, 0)
    a.take(cupy.arange(1 << 18) * 7919 % (1 << 20))


if __name__ == "__main__":
    {
        "operators": operators,
        "torch": more_operators,
        "triton": triton_kernels,
        "cupy": cupy_kernels,
    }[sys.argv[1]]()
