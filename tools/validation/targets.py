"""The mean errors that we aim for, by kind of set."""

COUNTS = "global_counts"
CYCLES = "cycles"
# Ours, and not `warpline compare`'s: the sum of a counter over a whole model's launches.
TOTALS = {
    "total_dram_reads": ("DRAM reads", "dram__sectors_read.sum"),
    "total_dram_writes": ("DRAM writes", "dram__sectors_write.sum"),
    "total_cycles": ("Cycles", "gpc__cycles_elapsed.max"),
}

PATTERNS, TRACED_KERNELS, PROGRAMS, TENSOR_COPIES = range(4)

# By the names that `warpline compare` gives its measures, with a column for each kind.
TARGETS = {
    COUNTS: (0.0, 0.0, 0.0, 0.0),
    "l1_load_hit_rate": (0.7, 0.3, 0.7, 0.3),
    "l1_hit_rate": (1.3, 1.0, 1.0, 1.0),
    "l2_read_hit_rate": (1.2, 1.2, 1.8, 4.0),
    "l2_hit_rate": (2.5, 2.0, 2.0, 2.0),
    "l2_reads": (2.0, 1.5, 4.0, 10.0),
    "dram_reads": (1.5, 0.5, 0.5, 3.0),
    "dram_writes": (2.5, 0.5, 0.5, 0.5),
    CYCLES: (7.0, 6.0, 7.0, 10.0),
    "total_dram_reads": (10.0, 10.0, 10.0, 10.0),
    "total_dram_writes": (10.0, 10.0, 10.0, 10.0),
    "total_cycles": (7.0, 7.0, 7.0, 7.0),
}
