"""The package's functions against the program that they stand for."""

import json
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import numpy
import scipy.io
import scipy.sparse
import warpline

STRIDE = warpline.TRACES / "lessons" / "stride.pattern"
CAPTURED = warpline.TRACES / "captured"
GATHER = """
int A_indptr[], A_indices[];
float x[A_ncols], y[A_nrows];
kernel gather<<<(A_nrows + 63) / 64, 64>>> {
  int row = blockIdx.x * 64 + threadIdx.x;
  if (row < A_nrows)
    for (int k = A_indptr[row]; k < A_indptr[row + 1]; k++) y[row] += x[A_indices[k]];
}
"""
ENDLESS = """
float a[1024];
kernel endless<<<1000000000, 1024>>> { a[threadIdx.x] += 1; }
"""


def program(*words):
    command = [sys.executable, "-m", "warpline", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def printed(*words):
    return json.loads(program(*words, "--json").stdout)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)


class SameAsTheProgram(InFolder):
    def test_run(self):
        result = warpline.run(
            STRIDE, config="h100", set={"l2.size": "25MiB"}, kernel="_[12]$", cold=True
        )
        words = [
            "run",
            STRIDE,
            "--config",
            "h100",
            "--set",
            "l2.size=25MiB",
            "--kernel",
            "_[12]$",
            "--cold",
        ]
        self.assertEqual(result.to_dict(), printed(*words))
        self.assertEqual(f"{result}\n", program(*words).stdout)

    def test_explain(self):
        result = warpline.explain(
            "a[threadIdx.x * N]", define={"N": 2}, block=(16, 4), gpus=["t4", "h100"]
        )
        words = [
            "explain",
            "a[threadIdx.x * N]",
            "-DN=2",
            "--block",
            "16x4",
            "--gpus",
            "t4,h100",
        ]
        self.assertEqual(result.to_dict(), printed(*words))
        self.assertEqual(list(result.to_frame()["kind"]), ["split"])

    def test_sweep(self):
        trace = CAPTURED / "spmv.wlt"
        result = warpline.sweep(
            trace, vary={"l2.size": "8MiB..16MiB", "l1.ways": numpy.array([4, 8])}
        )
        self.assertEqual(
            result.to_dict(),
            printed("sweep", trace, "--vary=l2.size=8MiB,16MiB", "--vary=l1.ways=4,8"),
        )
        self.assertEqual(list(result.to_frame()["l1.ways"]), [4, 8, 4, 8])

    def test_compare(self):
        files = CAPTURED / "spmv.wlt", CAPTURED / "h100.csv"
        result = warpline.compare(*files, tolerance=50)
        self.assertEqual(
            result.to_dict(), printed("compare", *files, "--tolerance", 50)
        )
        self.assertTrue(result.passed)
        self.assertFalse(warpline.compare(*files, tolerance={"cycles": 0}).passed)

    def test_errors(self):
        bad = self.folder / "bad.pattern"
        bad.write_bytes(b"kernel k<<<1, 32>>> { a\xff[0]; }")
        for call, words in [
            (lambda: warpline.run(bad), ["run", bad]),
            (lambda: warpline.run("missing.wlt"), ["run", "missing.wlt"]),
            (
                lambda: warpline.run(STRIDE, set={"l2.sise": 1}),
                ["run", STRIDE, "--set", "l2.sise=1"],
            ),
            (lambda: warpline.Config("h10"), ["config", "h10"]),
        ]:
            with self.subTest(words), self.assertRaises(warpline.Error) as raised:
                call()
            self.assertEqual(
                f"warpline: error: {raised.exception}\n", program(*words).stderr
            )

    @unittest.skipUnless(
        shutil.which("nvcc") and shutil.which("nvdisasm"), "needs the CUDA toolkit"
    )
    def test_a_program_keeps_its_arguments_and_our_signal_handlers(self):
        source = """
            #include <cstdlib>
            __global__ void fill(int* a) { a[threadIdx.x] = 1; }
            int main(int, char** argv) { int* a; cudaMalloc(&a, 4096); fill<<<1, -atoi(argv[1])>>>(a); }
        """
        self.assertEqual(
            warpline.run(source, args=[-96]).kernels[0]["block"], [96, 1, 1]
        )
        with self.assertRaises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


class Results(InFolder):
    def test_a_frame_has_the_rows_of_one_scope(self):
        result = warpline.run(STRIDE, kernel="_[12]$")
        self.assertEqual(list(result.to_frame()["kernel"]), ["stride_1", "stride_2"])
        self.assertEqual(result.to_frame()["cycles"].dtype.kind, "i")
        self.assertAlmostEqual(result.to_frame()["seconds"].sum(), result.seconds)
        self.assertEqual(set(result.to_frame("array")["name"]), {"in", "out"})

    def test_users_text_stays_text_in_a_notebook(self):
        pattern = warpline.Pattern(
            "float a[32];\nkernel k<<<1, 32>>> { a[0] = 1; } // <script>",
            name='"><script>',
        )
        for result in (
            warpline.run(pattern),
            warpline.explain(pattern),
            warpline.sweep(pattern, vary={"l1.ways": "2,4"}),
        ):
            self.assertNotIn("<script>", result._repr_html_())
            self.assertRegex(result._repr_html_(), "&(amp;)?lt;script")

    def test_a_sweep_that_fails_in_part_keeps_the_rest(self):
        with (
            self.assertLogs("warpline", logging.WARNING),
            self.assertRaises(warpline.Error) as raised,
        ):
            warpline.sweep(CAPTURED / "spmv.wlt", vary={"l1.ways": [4, 0]})
        self.assertEqual(
            list(raised.exception.result.to_frame()["seconds"].notna()), [True, False]
        )

    def test_a_suite_has_means_and_a_chart(self):
        result = warpline.sweep(
            [CAPTURED / "spmv.wlt", CAPTURED / "reduce.wlt"],
            vary={"l2.banks": [40, 80]},
            metric="time",
        )
        self.assertEqual(set(result.means()["scope"]), {"workload", "mean"})
        result.save(self.folder / "means.svg")
        self.assertIn("geometric mean", (self.folder / "means.svg").read_text())

    def test_a_result_survives_pickling(self):
        result = warpline.run(numpy.arange(64) * 8)
        copy = pickle.loads(pickle.dumps(result))
        self.assertEqual((str(copy), copy.to_dict()), (str(result), result.to_dict()))

    def test_arguments_may_be_spelt_as_python_users_do(self):
        text = "float a[32]; kernel k<<<1, 32>>> { a[0] = 1; }"
        self.assertEqual(
            warpline.run(
                text, cold=numpy.True_, sample=0, set={"l2": {"size": "25MiB"}}
            ).to_dict(),
            warpline.run(
                warpline.Pattern(text), cold=True, set={"l2.size": "25MiB"}
            ).to_dict(),
        )
        stores = warpline.Trace.from_addresses([[0], [4]], stores=True)
        self.assertEqual(
            warpline.run(stores).kernels[0]["counters"]["store_requests"], 2
        )

    def test_several_arrays_have_different_names(self):
        frame = warpline.sweep([numpy.arange(32) * 4] * 2).to_frame()
        self.assertEqual(list(frame["input"]), ["addresses1.wlt", "addresses2.wlt"])

    def test_saving_never_replaces_an_input(self):
        counters = Path(shutil.copy(CAPTURED / "h100.csv", self.folder))
        with self.assertRaisesRegex(warpline.Error, "is an input"):
            warpline.compare(CAPTURED / "spmv.wlt", counters).save(counters)


class Configs(InFolder):
    def test_reads_like_a_dictionary_and_runs(self):
        config = warpline.Config("a100", {"l2.size": 20 * 2**20}).replace(
            {"l1.perfect": True}
        )
        self.assertEqual(
            (config["l2.size"], config["l1.perfect"], config["sm.count"]),
            ("20MiB", True, 108),
        )
        self.assertEqual(pickle.loads(pickle.dumps(config)), config)
        config.save(self.folder / "mine.json")
        for given in config, self.folder / "mine.json":
            self.assertEqual(
                warpline.run(numpy.arange(32) * 4, config=given).kernels[0]["l2_size"],
                20 * 2**20,
            )
        self.assertIn("a100", warpline.presets())


class Arrays(InFolder):
    def test_addresses_are_a_trace(self):
        counters = warpline.run(numpy.arange(64) * 128).kernels[0]["counters"]
        self.assertEqual((counters["load_requests"], counters["load_sectors"]), (2, 64))
        trace = warpline.Trace.from_addresses(
            numpy.arange(64).reshape(2, 32) * 8, width=8, stores=[False, True]
        )
        trace.save(self.folder / "a.wlt")
        self.assertEqual(
            printed("run", self.folder / "a.wlt")["kernels"][0]["counters"][
                "store_sectors"
            ],
            8,
        )

    def test_a_matrix_in_memory_equals_its_file(self):
        matrix = scipy.sparse.random(300, 5000, 0.01, random_state=1)
        scipy.io.mmwrite(self.folder / "m.mtx", matrix)
        held = warpline.run(GATHER, data={"A": matrix}).to_frame()
        self.assertTrue(
            held.equals(
                warpline.run(GATHER, data={"A": self.folder / "m.mtx"})
                .to_frame()
                .assign(conditions=held["conditions"])
            )
        )

    def test_every_layout_of_an_array_gives_its_rows(self):
        text = "int place[][32];\nfloat x[4096];\nkernel k<<<1, 32>>> { x[place[1][threadIdx.x]] = 0; }"
        rows = numpy.stack([numpy.zeros(32, int), numpy.arange(32) * 2])
        for array in (
            rows,
            numpy.asfortranarray(rows),
            rows.astype(">u2"),
            rows.astype(float),
            rows.tolist(),
        ):
            self.assertEqual(
                warpline.run(text, data={"place": array}).kernels[0]["counters"][
                    "store_sectors"
                ],
                8,
            )

    def test_a_sweep_varies_the_matrix(self):
        matrices = {
            "band, narrow": scipy.sparse.eye(512),
            "full": scipy.sparse.csr_matrix(numpy.ones((512, 64))),
        }
        frame = warpline.sweep(GATHER, vary={"data.A": matrices}).to_frame()
        self.assertEqual(list(frame["data.A"]), list(matrices))
        self.assertLess(*frame["load_requests"])


class LongCalls(unittest.TestCase):
    def test_other_threads_run_and_ctrl_c_ends_the_work(self):
        for call in (
            lambda: warpline.run(ENDLESS),
            lambda: warpline.explain(ENDLESS),
            lambda: warpline.sweep(ENDLESS, vary={"l1.ways": [2, 4]}),
        ):
            # The timer's thread needs the interpreter's lock to fire.
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            with self.assertRaises(KeyboardInterrupt):
                call()
            for thread in threading.enumerate():
                if thread is not threading.current_thread():
                    thread.join()

    def test_calls_from_several_threads_agree(self):
        results = []
        threads = [
            threading.Thread(
                target=lambda: results.append(
                    warpline.run(STRIDE, kernel="_2$").to_dict()
                )
            )
            for _ in range(3)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(results, [results[0]] * 3)


class Capture(unittest.TestCase):
    def test_a_block_that_records_nothing_is_an_error(self):
        with (
            self.assertRaisesRegex(
                warpline.Error, "capture library|no kernel was launched"
            ),
            warpline.capture(),
        ):
            pass


if __name__ == "__main__":
    unittest.main()
