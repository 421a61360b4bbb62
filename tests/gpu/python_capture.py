"""Checks warpline.capture() on a GPU with PyTorch, Triton and CuPy. It needs the package on PYTHONPATH."""

import subprocess
import sys
import threading
import unittest

import cupy
import torch
import triton
import warpline
from triton import language


@triton.jit
def doubled(source, target, BLOCK: language.constexpr):
    places = language.program_id(0) * BLOCK + language.arange(0, BLOCK)
    language.store(target + places, 2 * language.load(source + places))


def in_new_process(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )


class Capture(unittest.TestCase):
    def test_takes_only_its_block_of_a_running_model_each_time(self):
        model = torch.nn.Sequential(
            torch.nn.Linear(512, 512), torch.nn.GELU(), torch.nn.LayerNorm(512)
        ).cuda()
        x = torch.randn(256, 512, device="cuda")
        expected = model(x)
        runs = []
        for _ in range(2):
            with warpline.capture() as trace:
                result = model(x)
            x.cumsum(0)
            self.assertTrue(torch.equal(result, expected))
            runs.append(warpline.run(trace, fixes=False).to_dict())
        for run in runs:
            self.assertEqual(run["input"]["gpu"], torch.cuda.get_device_name())
            operators = {kernel["operator"] for kernel in run["kernels"]}
            self.assertEqual(
                operators, {"aten::linear", "aten::gelu", "aten::layer_norm"}
            )
        requests = [
            [kernel["counters"]["load_sectors"] for kernel in run["kernels"]]
            for run in runs
        ]
        self.assertEqual(*requests)

    def test_counts_the_bytes_of_triton_and_cupy(self):
        source = torch.ones(1 << 20, device="cuda")
        target = torch.empty_like(source)
        array = cupy.ones(1 << 20, cupy.float32)
        doubled[(1024,)](source, target, 1024)
        with warpline.capture() as trace:
            doubled[(1024,)](source, target, 1024)
            cupy.negative(array)
        kernels = warpline.run(trace).kernels
        self.assertEqual(
            [kernel["counters"]["load_sectors"] for kernel in kernels],
            [(4 << 20) // 32] * 2,
        )
        self.assertEqual(kernels[0]["name"], "doubled")

    def test_takes_the_backward_pass_and_other_threads(self):
        x = torch.randn(1 << 16, device="cuda", requires_grad=True)
        with warpline.capture() as trace:
            x.tanh().sum().backward()
            other = threading.Thread(target=x.detach().sigmoid)
            other.start()
            other.join()
        names = " ".join(
            kernel["name"] for kernel in warpline.run(trace, fixes=False).kernels
        )
        self.assertIn("tanh_backward", names)
        self.assertIn("sigmoid", names)

    def test_an_exception_ends_it_and_another_can_follow(self):
        x = torch.ones(1024, device="cuda")
        with self.assertRaises(ZeroDivisionError), warpline.capture():
            raise ZeroDivisionError
        with (
            self.assertRaisesRegex(warpline.Error, "none of the block's 1 launches"),
            warpline.capture(kernel="nothing"),
        ):
            x.neg()

    def test_another_thread_may_launch_throughout(self):
        x, y = torch.zeros(1 << 20, device="cuda"), torch.ones(64, device="cuda")
        stop, turns = threading.Event(), []

        def count():
            while not stop.is_set():
                turns.append(x.add_(1))

        other = threading.Thread(target=count)
        other.start()
        try:
            for _ in range(10):
                with warpline.capture(kernel="neg|add", hooks_only=True):
                    y.neg()
        finally:
            stop.set()
            other.join()
        self.assertEqual(x.unique().tolist(), [len(turns)])

    def test_may_start_cuda_itself(self):
        done = in_new_process(
            "import cupy, warpline\nwith warpline.capture() as t: cupy.arange(4096)\nprint(len(warpline.run(t).kernels))"
        )
        self.assertEqual(done.stdout, "1\n", done.stderr)

    def test_says_when_it_was_imported_too_late(self):
        done = in_new_process(
            "import cupy\ncupy.arange(9)\nimport warpline\nwith warpline.capture(): cupy.arange(9)"
        )
        self.assertIn("move 'import warpline' to its top", done.stderr)

    def test_names_an_earlier_graph_and_leaves_it_working(self):
        done = in_new_process(
            "import torch, warpline\nx = torch.zeros(4096, device='cuda')\ngraph = torch.cuda.CUDAGraph()\n"
            "with torch.cuda.graph(graph): x += 1\n"
            "with warpline.capture() as t: graph.replay(); x += 1; graph.replay()\n"
            "graph.replay()\nprint(len(warpline.run(t).kernels), x[0].item())"
        )
        self.assertEqual(done.stdout, "1 4.0\n", done.stderr)
        self.assertIn("CUDA graphs are not recorded", done.stderr)


if __name__ == "__main__":
    unittest.main()
