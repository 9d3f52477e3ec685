"""Times `halation apply` beside cjpeg, Pillow and an OpenCV script, taking turns so that noise falls on both.

Usage: files.py HALATION PHOTO.jpg [FILES_IN_BATCH] [DEVICE]
Needs numpy, tifffile, pillow, opencv-python-headless, and libjpeg-turbo's cjpeg.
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
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import opencv_chain
from PIL import Image
from scene import REFERENCE_CHAIN, Pixels, steps, write_look

HALATION, PHOTO = (Path(argument).resolve() for argument in sys.argv[1:3])
COUNT = int(sys.argv[3]) if len(sys.argv) > 3 else 100
DEVICE = sys.argv[4] if len(sys.argv) > 4 else "cpu"


def apply(source: str, output: str, specs: list[str] | None = None) -> int:
    """Returns the peak memory in MB."""
    chain = steps(*specs or [])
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


def convert_by_opencv(path: Path, table: Pixels) -> None:
    image = opencv_chain.run(np.asarray(cv2.imread(str(path))), table)
    cv2.imwrite(f"theirs/{path.name}", image, [cv2.IMWRITE_JPEG_QUALITY, 90])


def for_all(convert: Callable[[Path], None], inputs: list[Path]) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(convert, inputs))


def main() -> None:
    photo = Image.open(PHOTO)
    photo.save("photo.ppm")
    cjpeg = ["cjpeg", "-quality", "90", "-sample", "2x2", "-outfile", "theirs.jpg", "photo.ppm"]
    race("JPEG", 15, lambda: apply("photo.ppm", "ours.jpg"), lambda: subprocess.run(cjpeg, check=True))
    race("PNG", 3, lambda: apply("photo.ppm", "ours.png"), lambda: photo.save("theirs.png"))
    for kind in ["jpg", "png"]:
        print(f"{kind} bytes: {Path(f'ours.{kind}').stat().st_size} against {Path(f'theirs.{kind}').stat().st_size}")

    write_look(Path())

    plain, filtered = (apply(str(PHOTO), "ours.jpg", specs) for specs in ([], REFERENCE_CHAIN))
    print(f"peak MB: {plain} with no steps, {filtered} with the chain")
    for folder in ["in", "theirs"]:
        Path(folder).mkdir()
    inputs = [Path(shutil.copy(PHOTO, f"in/{number}.jpg")) for number in range(COUNT)]
    cv2.setNumThreads(1)
    for name, is_accurate in [("batch, OpenCV on 16 bits", True), ("batch, OpenCV on bytes", False)]:
        convert = partial(convert_by_opencv, table=opencv_chain.color_table(HALATION, Path(), is_accurate=is_accurate))
        race(name, max(1, 60 // COUNT), lambda: apply("in", "ours", REFERENCE_CHAIN), partial(for_all, convert, inputs))
        ours, theirs = (np.asarray(cv2.imread(f"{side}/0.jpg")) for side in ["ours", "theirs"])
        print(f"the two JPEGs differ by {cv2.absdiff(ours, theirs).mean():.2f} levels on average")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
