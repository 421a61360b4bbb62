"""Runs one step of whole models, for capture and the profiler: models.py NAME..., with the names in MODELS."""

import sys
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from torch import nn
from torch.nn import functional
from triton.tools.tensor_descriptor import TensorDescriptor

HEAD = 128
# Kept, so that no model is given its addresses.
BALLAST: list[Any] = []


def on_gpu(*shape: int, scale: float = 1.0, grad: bool = False) -> Any:
    """Made on the host, so that no kernel runs for it."""
    return (torch.randn(*shape) * scale).bfloat16().cuda().requires_grad_(grad)


def layer(width: int, grad: bool = False) -> Callable[..., Any]:
    """A transformer layer with RMS norms and a gated feed-forward network."""
    hidden = width * 11 // 4
    shapes = [(3 * width, width), (width, width), (2 * hidden, width), (width, hidden)]
    qkv, out, up, down = (on_gpu(*shape, scale=0.02, grad=grad) for shape in shapes)
    gain = on_gpu(width, grad=grad)

    def run(x: Any, cache: Any = None) -> Any:
        batch, tokens, _ = x.shape
        mixed = functional.linear(functional.rms_norm(x, (width,), gain), qkv)
        q, k, v = mixed.view(batch, tokens, 3, -1, HEAD).permute(2, 0, 3, 1, 4)
        if cache is not None:
            cache[0, :, :, -1:], cache[1, :, :, -1:] = k, v
            k, v = cache
        seen = functional.scaled_dot_product_attention(q, k, v, is_causal=cache is None)
        x = x + functional.linear(seen.transpose(1, 2).flatten(2), out)
        wide = functional.linear(functional.rms_norm(x, (width,), gain), up)
        gate, value = wide.chunk(2, -1)
        return x + functional.linear(functional.silu(gate) * value, down)

    return run


def fill_l2() -> None:
    """Three launches that leave L2 full of clean lines, whatever it held before."""
    BALLAST.append(torch.zeros(1 << 26, device="cuda"))
    BALLAST[-1].sum()
    BALLAST[-1].sum()


def small() -> None:
    layer(512)(on_gpu(1, 256, 512))


def prefill() -> None:
    layer(4096)(on_gpu(1, 1024, 4096))


def decode() -> None:
    layer(4096)(on_gpu(8, 1, 4096), on_gpu(2, 8, 4096 // HEAD, 512, HEAD))


def train() -> None:
    x = on_gpu(2, 512, 1024, grad=True)
    layer(1024, grad=True)(x).backward(on_gpu(2, 512, 1024))


def convolutions() -> None:
    """A stem and a bottleneck block of a residual network, forward and backward."""
    network = nn.Sequential(
        nn.Conv2d(64, 128, 3, 2, 1, bias=False),
        nn.BatchNorm2d(128),
        nn.ReLU(),
        nn.Conv2d(128, 128, 3, 1, 1, bias=False),
        nn.MaxPool2d(2),
        nn.Conv2d(128, 512, 1, bias=False),
    )
    network = network.bfloat16().to(memory_format=torch.channels_last).cuda()
    images = on_gpu(16, 56, 56, 64, grad=True).permute(0, 3, 1, 2)
    network(images).backward(on_gpu(16, 14, 14, 512).permute(0, 3, 1, 2))


@triton.jit  # type: ignore
def described_product(a, b, c, depth, TILE: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, depth, 64):
        total = tl.dot(a.load([row, k]), b.load([column, k]).T, total)
    c.store([row, column], total.to(tl.bfloat16))


@triton.jit  # type: ignore
def chosen_rows(source, starts, target, rows, WIDTH: tl.constexpr):
    """Makes its descriptors on the GPU, and reads from memory where its box lies."""
    reading = tl.make_tensor_descriptor(source, [rows, WIDTH], [WIDTH, 1], [16, WIDTH])
    writing = tl.make_tensor_descriptor(target, [rows, WIDTH], [WIDTH, 1], [16, WIDTH])
    start = tl.load(starts + tl.program_id(0))
    writing.atomic_add([tl.program_id(0) * 16, 0], reading.load([start, 0]))


def descriptors() -> None:
    rows, columns, depth = 2000, 1000, 1000
    a, b, c = on_gpu(rows, depth), on_gpu(columns, depth), on_gpu(rows, columns)
    boxes = [(a, [128, 64]), (b, [128, 64]), (c, [128, 128])]
    maps = [TensorDescriptor.from_tensor(tensor, box) for tensor, box in boxes]
    described_product[(16, 8)](*maps, depth, 128, num_warps=8)

    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8).cuda())
    starts = torch.randint(0, 32768, (2048,), dtype=torch.int32).cuda()
    chosen_rows[(2048,)](on_gpu(32768, 128), starts, on_gpu(32768, 128), 32768, 128)


def graph() -> None:
    run, x = layer(512), on_gpu(1, 256, 512)
    run(x)
    recorded = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recorded):
        run(x)
    recorded.replay()


def of_type(kind: Any, *shape: int) -> Any:
    return torch.randn(*shape).to(kind).cuda()


def encoder() -> None:
    """A training step in half precision, with sizes that fill no tile."""
    block = nn.TransformerEncoderLayer(
        768, 12, 3072, 0.1, "gelu", batch_first=True, norm_first=True
    )
    block = block.half().cuda()
    x = of_type(torch.half, 2, 333, 768).requires_grad_()
    scores = functional.linear(block(x), of_type(torch.half, 5000, 768))
    words = torch.randint(0, 5000, (666,)).cuda()
    functional.cross_entropy(scores.flatten(0, 1), words).backward()


def products() -> None:
    """Matrix products of many types and shapes."""
    torch.backends.cuda.matmul.allow_tf32 = True
    of_type(torch.float, 1000, 1500) @ of_type(torch.float, 1500, 900)
    one = torch.ones(1).cuda()[0]
    by_row = torch.ones(1024, 1).cuda(), torch.ones(1, 1536).cuda()
    for scales in [(one, one), by_row]:
        a, b = (of_type(torch.float8_e4m3fn, rows, 2048) for rows in (1024, 1536))
        torch._scaled_mm(a, b.T, *scales, out_dtype=torch.bfloat16)
    torch._int_mm(of_type(torch.int8, 512, 1024), of_type(torch.int8, 768, 1024).T)
    torch.bmm(on_gpu(24, 200, 264), on_gpu(24, 264, 136))
    of_type(torch.double, 512, 512) @ of_type(torch.double, 512, 512)
    on_gpu(64, 32768) @ on_gpu(32768, 64)
    ends = torch.tensor([128, 400, 720, 1024], dtype=torch.int32).cuda()
    torch._grouped_mm(on_gpu(1024, 512), on_gpu(4, 768, 512).transpose(1, 2), ends)


def images() -> None:
    """Dilated and transposed convolutions in single precision, and one in three dimensions."""
    network = nn.Sequential(
        nn.Conv2d(3, 64, 7, 2, 3),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.Conv2d(64, 64, 3, 1, 1),
        nn.Conv2d(64, 256, 1),
        nn.Conv2d(256, 256, 3, 1, 2, 2),
        nn.ConvTranspose2d(256, 64, 4, 2, 1),
    ).cuda()
    result = network(of_type(torch.float, 4, 3, 112, 112))
    result.backward(of_type(torch.float, 4, 64, 56, 56))
    solid = nn.Conv3d(32, 64, 3, padding=1).half()
    solid = solid.to(memory_format=torch.channels_last_3d).cuda()
    solid(of_type(torch.half, 2, 8, 20, 20, 32).permute(0, 4, 1, 2, 3))


def resnet() -> None:
    import torchvision

    network = torchvision.models.resnet18().half().eval()
    x = torch.randn(4, 3, 160, 160).half().contiguous(memory_format=torch.channels_last)
    with torch.no_grad():
        network.to(memory_format=torch.channels_last).cuda()(x.cuda())


def gpt2() -> None:
    from transformers import GPT2Config, GPT2Model

    network = GPT2Model(GPT2Config(n_layer=1, vocab_size=8000)).half().eval()
    with torch.no_grad():
        network.cuda()(torch.randint(0, 8000, (2, 384)).cuda())


def llama() -> None:
    from transformers import LlamaConfig, LlamaForCausalLM

    shape = LlamaConfig(
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=1,
        num_attention_heads=16,
        num_key_value_heads=4,
        vocab_size=8000,
    )
    network = LlamaForCausalLM(shape).bfloat16().eval()
    with torch.no_grad():
        network.cuda()(torch.randint(0, 8000, (1, 200)).cuda())


MODELS = [
    fill_l2,
    small,
    prefill,
    decode,
    train,
    convolutions,
    descriptors,
    graph,
    encoder,
    products,
    images,
    resnet,
    gpt2,
    llama,
]

if __name__ == "__main__":
    for name in sys.argv[1:]:
        torch.manual_seed(1)
        {model.__name__: model for model in MODELS}[name]()
        torch.cuda.synchronize()
