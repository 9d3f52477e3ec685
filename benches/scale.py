"""Runs ever larger JPEGs through the reference chain, and prints the time and the peak memory of each.

Usage: scale.py HALATION [--device cuda --gpu-memory 2GB] [--window] [--megapixels 24 240 500]
Needs numpy and tifffile, and for --window a display. It fails if `apply` takes over three times the decoded source
plus 100 MB, which holds on the CPU; CUDA's driver adds memory of its own.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scene import REFERENCE_CHAIN, pattern, quantised, steps, write_look


def write_photo(halation: Path, megapixels: int) -> int:
    """Writes in.jpg, at 3:2. Returns its pixels."""
    width, height = (round(math.sqrt(megapixels * 1e6 * ratio)) for ratio in (3 / 2, 2 / 3))
    band = np.tile(quantised(pattern(1000, 250), np.uint8), (1, width // 1000 + 1, 1))[:, :width]
    with open("in.ppm", "wb") as file:
        file.write(b"P6 %d %d 255\n" % (width, height))
        file.writelines(np.roll(band, top, axis=1)[: height - top].tobytes() for top in range(0, height, len(band)))
    measure([str(halation), "apply", "in.ppm", "-o", "in.jpg", "--overwrite", "--device", "cpu"])
    os.remove("in.ppm")
    return width * height


def write_chain() -> None:
    """The look-up table, and the chain as the photo's sidecar."""
    write_look(Path())
    lines = ["version = 1"]
    for name, _, values in (spec.partition(":") for spec in REFERENCE_CHAIN):
        lines += ["[[step]]", f'filter = "{name}"', *(value.replace("=", ' = "') + '"' for value in values.split(","))]
    Path("in.jpg.halation.toml").write_text("\n".join(lines))


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds, seconds of processor time, and the peak in MB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def open_window(command: list[str]) -> list[float]:
    """The seconds from launch to the first frame, and to the exact one."""
    times: list[float] = []
    with subprocess.Popen(command, env={**os.environ, "HALATION_TRACE": "1"}, stderr=subprocess.PIPE) as window:
        for event in (json.loads(line) for line in window.stderr or [] if line.startswith(b"{")):
            if event["event"] == "frame":
                times.append(event["ms"] / 1e3)
            if event["event"] == "error" or (event["event"] == "frame" and event["details"]["is_final"]):
                window.terminate()
                break
    if not times:
        sys.exit("the window showed no frame")
    return [times[0], times[-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("halation", type=lambda path: Path(path).resolve())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--gpu-memory", default="2GB")
    parser.add_argument("--window", action="store_true")
    parser.add_argument("--megapixels", type=int, nargs="+", default=[24, 60, 120, 240, 500])
    options = parser.parse_args()
    halation = [str(options.halation), "--device", options.device, "--gpu-memory", options.gpu_memory]

    columns = ["MP", "`apply`, s", "ms per MP", "Processor ms per MP", "Peak MB", "Allowed MB"]
    columns += ["First frame, s", "Exact frame, s"] * options.window
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    is_over = False
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HALATION_HOME"] = scratch
        write_chain()
        for megapixels in options.megapixels:
            allowed = 9 * write_photo(options.halation, megapixels) / 1e6 + 100
            apply = [*halation, "apply", "in.jpg", "-o", "out.jpg", "--overwrite", *steps(*REFERENCE_CHAIN)]
            seconds, busy, peak = measure(apply)
            is_over |= peak > allowed and options.device == "cpu"
            times = [seconds, 1e3 * seconds / megapixels, 1e3 * busy / megapixels]
            cells = [str(megapixels), *(f"{value:.1f}" for value in times), f"{peak:.0f}", f"{allowed:.0f}"]
            if options.window:
                cells += [f"{value:.1f}" for value in open_window([*halation, "in.jpg"])]
            print("|", " | ".join(cells), "|", flush=True)
    sys.exit("`apply` took more memory than is allowed" if is_over else 0)


if __name__ == "__main__":
    main()
