"""The keys of configs/h100.json that tools/refit may change.

They are those that docs/model.md and docs/hopper.md call fitted. A line here is all
that a key needs.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key:
    name: str
    low: float
    high: float
    # The search moves by multiples of this. Sizes are in bytes.
    least_step: float


FITTED_KEYS = [
    Key("sm.instruction_latency", 1, 12, 0.25),
    Key("sm.operand_interval", 0, 0.5, 0.025),
    Key("sm.queue_entries", 64, 128, 16),
    Key("sm.start_spread", 0, 160, 5),
    Key("l1.merge_window", 0, 64, 1),
    Key("l1.read_merge_window", 0, 64, 1),
    Key("l1.outstanding", 128, 1024, 16),
    Key("l2.partial_interval", 0, 1.2, 0.03),
    Key("l2.fabric_bytes_per_cycle", 480, 600, 10),
    Key("copy.latency", 40, 400, 10),
    Key("copy.landing_latency", 0, 400, 10),
    Key("dram.efficiency", 0.88, 0.97, 0.005),
    Key("dram.refresh_ns", 100, 500, 10),
    Key("dram.write_batch", 256, 4096, 256),
    Key("dram.turnaround_ns", 0, 32, 0.5),
    Key("dram.latency_spread", 0, 320, 10),
    Key("dram.reordering", 0, 0.8, 0.025),
]
