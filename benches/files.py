"""Times `halation apply` beside cjpeg, Pillow and an OpenCV script, taking turns so that noise falls on both.

Usage: files.py HALATION PHOTO.jpg [FILES_IN_BATCH] [DEVICE]
Needs numpy, pillow, opencv-python-headless, and libjpeg-turbo's cjpeg.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

HALATION, PHOTO = (Path(argument).resolve() for argument in sys.argv[1:3])
COUNT = int(sys.argv[3]) if len(sys.argv) > 3 else 100
DEVICE = sys.argv[4] if len(sys.argv) > 4 else "cpu"

COLOR_STEPS = ["exposure:ev=0.5", "curves:rgb=0 0 0.25 0.2 0.75 0.8 1 1", "lut3d:file=look.cube"]
CHAIN = ["median:radius=2", *COLOR_STEPS, "emphasize:width=31,height=31", "unsharp:sigma=3,amount=0.8"]


def apply(source: str, output: str, steps: list[str] | None = None) -> int:
    """Returns the peak memory in MB."""
    chain = [word for step in steps or [] for word in ("-f", step)]
    command = [str(HALATION), "apply", source, "-o", output, "--overwrite", "--device", DEVICE, *chain]
    timed = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    return int(timed.stderr.split()[-1]) >> 10


def race(name: str, rounds: int, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    wall: list[list[float]] = [[], []]
    cpu: list[list[float]] = [[], []]
    for _ in range(rounds):
        for side, run in enumerate([ours, theirs]):
            start, used = time.perf_counter(), sum(os.times()[:4])
            run()
            wall[side].append(time.perf_counter() - start)
            cpu[side].append(sum(os.times()[:4]) - used)
    for label, times in [("wall", wall), ("CPU", cpu)]:
        own, peer = map(statistics.median, times)
        print(f"{name}, {label}: {own:.3f} s against {peer:.3f} s, a ratio of {own / peer:.2f}", flush=True)


def write_look() -> None:
    blue, green, red = np.mgrid[:33, :33, :33].reshape(3, -1) / 32
    rows = np.stack([red**0.9, 0.9 * green + 0.1 * red, 0.85 * blue**1.1 + 0.15 * green], axis=1)
    np.savetxt("look.cube", rows, fmt="%.6f", header="LUT_3D_SIZE 33", comments="")


def color_table() -> NDArray[Any]:
    """OpenCV has no 3D LUT, so its fastest route is a table of every colour. Making it is not timed."""
    every = np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)
    cv2.imwrite("every.tif", every[..., :3])
    apply("every.tif", "table.tif", COLOR_STEPS)
    return np.asarray(cv2.cvtColor(np.asarray(cv2.imread("table.tif")), cv2.COLOR_BGR2BGRA).view("<u4").ravel())


def opencv_chain(path: Path, table: NDArray[Any]) -> None:
    image = cv2.medianBlur(np.asarray(cv2.imread(str(path))), 5)
    index = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA).view("<u4")
    index &= 0xFFFFFF
    image = cv2.cvtColor(table.take(index, mode="wrap").view("u1"), cv2.COLOR_BGRA2BGR)
    image = cv2.addWeighted(image, 2, cv2.blur(image, (31, 31), borderType=cv2.BORDER_REPLICATE), -1, 0)
    image = cv2.addWeighted(image, 1.8, cv2.GaussianBlur(image, (0, 0), 3, borderType=cv2.BORDER_REPLICATE), -0.8, 0)
    cv2.imwrite(f"theirs/{path.name}", image, [cv2.IMWRITE_JPEG_QUALITY, 90])


def main() -> None:
    photo = Image.open(PHOTO)
    photo.save("photo.ppm")
    cjpeg = ["cjpeg", "-quality", "90", "-sample", "2x2", "-outfile", "theirs.jpg", "photo.ppm"]
    race("JPEG", 15, lambda: apply("photo.ppm", "ours.jpg"), lambda: subprocess.run(cjpeg, check=True))
    race("PNG", 3, lambda: apply("photo.ppm", "ours.png"), lambda: photo.save("theirs.png"))
    for kind in ["jpg", "png"]:
        print(f"{kind} bytes: {Path(f'ours.{kind}').stat().st_size} against {Path(f'theirs.{kind}').stat().st_size}")

    write_look()
    table = color_table()
    print(
        f"peak MB: {apply(str(PHOTO), 'ours.jpg')} with no steps, {apply(str(PHOTO), 'ours.jpg', CHAIN)} with the chain"
    )
    for folder in ["in", "theirs"]:
        Path(folder).mkdir()
    inputs = [Path(shutil.copy(PHOTO, f"in/{number}.jpg")) for number in range(COUNT)]
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        race(
            "batch",
            max(1, 60 // COUNT),
            lambda: apply("in", "ours", CHAIN),
            lambda: list(pool.map(opencv_chain, inputs, [table] * COUNT)),
        )
    ours, theirs = (np.asarray(cv2.imread(f"{side}/0.jpg")) for side in ["ours", "theirs"])
    print(f"the two results differ by {cv2.absdiff(ours, theirs).mean():.2f} levels on average")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
