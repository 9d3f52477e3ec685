"""The reference chain by OpenCV's fastest routes.

On bytes, it rounds and clips after each step, which puts it tens of levels off. On 16-bit integers with spare bits at
both ends, it gives the chain's result, sooner than on floats.
"""

import subprocess
from pathlib import Path

import cv2
import numpy as np
from scene import REFERENCE_CHAIN, Pixels, steps

# What a level counts in 16-bit integers.
LEVEL = 32


def color_table(halation: Path, folder: Path, is_rgb: bool = False, is_accurate: bool = False) -> Pixels:
    """OpenCV has no 3D LUT, so it gets a table of every colour. Making it is not timed. `folder` holds look.cube."""
    order = slice(None, None, -1 if is_rgb else 1)
    every = np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)[..., :3]
    cv2.imwrite(str(folder / "every.tif"), every[..., order])
    command = [str(halation), "apply", "every.tif", "-o", "table.tif", "--overwrite", "--depth", "16"]
    subprocess.run([*command, *steps(*REFERENCE_CHAIN[1:4])], cwd=folder, check=True, capture_output=True)
    codes = np.asarray(cv2.imread(str(folder / "table.tif"), cv2.IMREAD_UNCHANGED))[..., order]
    table = np.zeros((4096, 4096, 4), np.int16 if is_accurate else np.uint8)
    table[..., :3] = np.rint(codes * np.float32((LEVEL if is_accurate else 1) / 257))
    return np.asarray(table.view(f"<u{4 * table.itemsize}").ravel())


def run(image: Pixels, table: Pixels) -> Pixels:
    level, sample = (LEVEL, "u2") if table.itemsize == 8 else (1, "u1")
    index = cv2.cvtColor(cv2.medianBlur(image, 5), cv2.COLOR_BGR2BGRA).view("<u4")
    index &= 0xFFFFFF
    image = cv2.cvtColor(table.take(index, mode="wrap").view(sample), cv2.COLOR_BGRA2BGR)
    image = image.view("i2") if level > 1 else image
    image = cv2.addWeighted(image, 2, cv2.blur(image, (31, 31), borderType=cv2.BORDER_REPLICATE), -1, 0)
    blurred = cv2.GaussianBlur(image, (19, 19), 3, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.addWeighted(image, 1.8 / level, blurred, -0.8 / level, 0, dtype=cv2.CV_8U))
