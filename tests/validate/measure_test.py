#!/usr/bin/env python3
"""Runs tools/validate --measure on stand-ins for a GPU. Takes a built warpline."""

import csv
import shutil
import subprocess
import time

from tiny_project import PATTERN, PROGRAM, SECTORS, SETS, TinyProjectTest, main, write

GPU = "NVIDIA H100 80GB HBM3"
SIMULATING_SECONDS = 30
WRITES = "dram__sectors_write.sum"

DRIVER = f"""#include <string.h>
int cuInit(unsigned flags) {{ return 0; }}
int cuDeviceGet(int* device, int index) {{ return *device = 0; }}
int cuDeviceGetName(char* name, int size, int device) {{ strcpy(name, "{GPU}"); return 0; }}
int cuDeviceGetAttribute(int* value, int which, int device) {{
  const int attributes[256] = {{[10] = 32, [16] = 132, [38] = 50 << 20, [75] = 9}};
  *value = attributes[which];
  return 0;
}}
"""

# Its program is a copy of the source.
NVCC = """#!/bin/sh
echo "$@" >>"$0.log"
for word; do
  case $word in *.cu) source=$word ;; esac
done
grep -q syntax "$source" && echo "bad syntax" >&2 && exit 1
cp "$source" "$word"
"""

# Of each three runs, the first is the slowest and the last is the median. DRAM writes have a run of their own.
NCU = f"""#!/bin/sh
case "$*" in *"--metrics {WRITES} "*)
  echo "ID,Kernel Name,{WRITES}" >"$3"
  case "$*" in *decoy*) echo 0,decoy,70000 >>"$3" ;; esac
  printf '1,first,3\\n2,second,4\\n' >>"$3"
  exit
esac
echo "$@" >>"$0.log"
case $(($(wc -l <"$0.log") % 3)) in 1) cycles=9000 ;; 2) cycles=1000 ;; 0) cycles=5000 ;; esac
cat >"$3" <<END
ID,Kernel Name,{SECTORS},gpc__cycles_elapsed.max
0,first,4,$cycles
1,second,4,20000
END
"""

# Capture needs a real GPU, so a program is measured as the pasted kernel that it is.
WARPLINE = f"""#!/bin/sh
[ "$7 $8" = "--hooks-only --" ] || exec "{PROGRAM}" "$@"
grep -q crash "$9" && echo "warpline: error: it ended with status 1" >&2 && exit 2
"{PROGRAM}" "$1" "$2" "$3" "$4" "$5" "$6" "$9" && exec sleep {SIMULATING_SECONDS}
"""


class MeasureTest(TinyProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.tools = self.root / "bin"
        for name, text in {"nvcc": NVCC, "ncu": NCU, "warpline": WARPLINE}.items():
            write(self.tools / name, text)
        self.program = str(self.tools / "warpline")
        self.driver = self.tools / "libcuda.so.1"
        self.install_driver(DRIVER)
        self.environment["LD_LIBRARY_PATH"] = str(self.tools)
        self.saved = self.root / "new/tables"

    def install_driver(self, source: str) -> None:
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", str(self.driver)]
        subprocess.run(command, input=source, text=True, check=True)

    def measure(self, status: int, words: str, *arguments: str) -> str:
        return self.expect(status, words, "--measure", str(self.saved), *arguments)

    def saved_rows(self, name: str, *columns: str) -> list[tuple[str, ...]]:
        rows = csv.DictReader((self.saved / f"{name}.csv").read_text().splitlines())
        return [tuple(row[column] for column in columns) for row in rows]

    def test_every_set_but_the_traces_is_saved_and_scored(self) -> None:
        output = self.measure(0, "were not checked", "--runs", "1")
        names = {*SETS} - {
            "traces",
            "layer",
            "models",
            "warm_models",
            "held_out_models",
        }
        self.assertEqual({path.stem for path in self.saved.iterdir()}, names)
        self.assertEqual(output.count(f" against {GPU}\n"), len(names))

    def test_a_row_has_its_program_its_gpu_and_the_median(self) -> None:
        self.measure(0, "saved", "--set", "ladders")
        self.assertEqual(
            self.saved_rows("ladders", "input", "gpu", "gpc__cycles_elapsed.max"),
            [("tiny.cu", GPU, "5000"), ("tiny.cu", GPU, "20000")],
        )
        self.assertEqual(self.saved_rows("ladders", WRITES), [("3",), ("4",)])
        runs = (self.tools / "ncu.log").read_text().splitlines()
        self.assertEqual(["--clock-control none" in run for run in runs], [True] * 3)
        self.assertIn("code=sm_90a", (self.tools / "nvcc.log").read_text())

    def test_without_scoring_nothing_waits_for_a_simulation(self) -> None:
        start = time.monotonic()
        output = self.measure(0, "--tables", "--set", "ladders", "--no-score")
        self.assertLess(time.monotonic() - start, SIMULATING_SECONDS)
        self.assertNotIn("Cycles", output)

    def test_a_saved_table_is_scored_later_or_in_the_stored_ones_place(self) -> None:
        self.measure(0, "h100-ladders.csv", "--set", "ladders", "--no-score")
        self.driver.unlink()
        words = "Pairs ranked: 1, 0 of them wrong"
        self.expect(0, words, "--tables", str(self.saved))
        shutil.copy(self.saved / "ladders.csv", self.table_of("ladders"))
        self.expect(0, words, "--write")

    def test_bad_programs_do_not_cost_the_others(self) -> None:
        folder = self.input_of("ladders").parent
        for name, text in {"a": "syntax", "b": "crash", "z": PATTERN}.items():
            write(folder / f"{name}.cu", text)
        words = "a.cu was not measured: nvcc cannot compile it: bad syntax"
        output = self.measure(1, words, "--set", "ladders", "--no-score")
        self.assertIn("b.cu was not measured: it ended with status 1", output)
        self.assertEqual(
            {*self.saved_rows("ladders", "input")}, {("tiny.cu",), ("z.cu",)}
        )

    def test_what_cannot_be_done_is_refused(self) -> None:
        self.measure(2, "layer holds traces", "--set", "layer")
        self.measure(2, "from 1 to 99", "--runs", "0")
        self.expect(2, "need --measure", "--no-score")
        self.expect(2, "has no table", "--tables", str(self.saved))
        self.install_driver("int cuInit(unsigned flags) { return 100; }")
        self.measure(2, "--measure needs a GPU")
        self.assertFalse(self.saved.exists())


if __name__ == "__main__":
    main()
