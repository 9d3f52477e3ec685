"""The reference chain by OpenCV's fastest route, which rounds to 8 bits after each step."""

import subprocess
from pathlib import Path

import cv2
import numpy as np
from scene import REFERENCE_CHAIN, Pixels, steps


def color_table(halation: Path, folder: Path, is_rgb: bool = False) -> Pixels:
    """OpenCV has no 3D LUT, so it gets a table of every colour. Making it is not timed. `folder` holds look.cube."""
    order = slice(None, None, -1 if is_rgb else 1)
    every = np.arange(1 << 24, dtype="<u4").view("u1").reshape(4096, 4096, 4)[..., :3]
    cv2.imwrite(str(folder / "every.tif"), every[..., order])
    command = [str(halation), "apply", "every.tif", "-o", "table.tif", "--overwrite", *steps(*REFERENCE_CHAIN[1:4])]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    table = np.asarray(cv2.imread(str(folder / "table.tif")))[..., order]
    return np.asarray(cv2.cvtColor(table, cv2.COLOR_BGR2BGRA).view("<u4").ravel())


def run(image: Pixels, table: Pixels) -> Pixels:
    index = cv2.cvtColor(cv2.medianBlur(image, 5), cv2.COLOR_BGR2BGRA).view("<u4")
    index &= 0xFFFFFF
    image = cv2.cvtColor(table.take(index, mode="wrap").view("u1"), cv2.COLOR_BGRA2BGR)
    image = cv2.addWeighted(image, 2, cv2.blur(image, (31, 31), borderType=cv2.BORDER_REPLICATE), -1, 0)
    blurred = cv2.GaussianBlur(image, (0, 0), 3, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.addWeighted(image, 1.8, blurred, -0.8, 0))
