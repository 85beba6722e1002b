"""What the profiles of programs/faults.py must say, whether they are new or stored."""

import os

from conftest import line_of

FAULTS = [
    "unfused_elementwise",
    "fp32_products",
    "slow_attention",
    "written_attention",
    "misaligned_shapes",
    "needless_syncs",
    "starved_loader",
    "launch_bound",
]


def check_fault(profile, fault):
    first = profile.advice[0]
    assert first["kind"] == fault.replace("written", "slow"), profile
    assert (os.path.basename(first["file"]), first["line"]) == (
        "faults.py",
        line_of("faults.py", fault),
    )


def check_cured(profile):
    assert {change["kind"] for change in profile.advice} <= {"throttling"}
