"""Spins, rests, then multiplies matrices at full power, and prints what nvidia-smi read meanwhile.

Each line has the NVTX range, W, the SM's and the memory's MHz, degrees, the power limit, and 1 if
the power cap held the clocks down.
"""

import csv
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from datetime import datetime

SKIPPED = 77

try:
    import torch
except ImportError as error:
    print(f"PyTorch is needed: {error}", file=sys.stderr)
    sys.exit(SKIPPED)

if not (torch.cuda.is_available() and shutil.which("nvidia-smi")):
    print("PyTorch finds no GPU, or nvidia-smi is not on PATH", file=sys.stderr)
    sys.exit(SKIPPED)

FIELDS = (
    "timestamp,power.draw.instant,clocks.sm,clocks.mem,temperature.gpu,enforced.power.limit,"
    "clocks_event_reasons.sw_power_cap"
)
SIDE = 16384

# Random factors flip more bits than constant ones, and so draw more power.
left, right = torch.randn(2, SIDE, SIDE, device="cuda", dtype=torch.bfloat16)
product = left @ right


def spin():
    torch.cuda._sleep(100_000_000)


def rest():
    time.sleep(0.05)


def multiply():
    for _ in range(4):
        torch.matmul(left, right, out=product)


def run_phase(step, seconds):
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range(step.__name__):
        start = time.time()
        while time.time() < start + seconds:
            step()
            torch.cuda.synchronize()
        return step.__name__, start, time.time()


with tempfile.TemporaryFile("w+") as log:
    query = ["nvidia-smi", f"--id=GPU-{torch.cuda.get_device_properties(0).uuid}"]
    query += [f"--query-gpu={FIELDS}", "--format=csv,noheader,nounits", "--loop-ms=100"]
    watcher = subprocess.Popen(query, stdout=log)
    try:
        time.sleep(1)  # for nvidia-smi to start
        phases = [run_phase(spin, 3), run_phase(multiply, 10), run_phase(rest, 2)]
    finally:
        watcher.send_signal(signal.SIGINT)
        watcher.wait()
    log.seek(0)
    for stamp, *values, capped in csv.reader(log, skipinitialspace=True):
        moment = datetime.strptime(stamp, "%Y/%m/%d %H:%M:%S.%f").timestamp()
        for name, start, end in phases:
            if start <= moment < end:
                print(name, *values, int(capped == "Active"))
