"""The benchmark's inputs, and what a row of it is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

Pixels = NDArray[Any]

S_CURVE = "curves:rgb=0 0 0.25 0.2 0.75 0.8 1 1"
REFERENCE_CHAIN = [
    "median:radius=2",
    "exposure:ev=0.5",
    S_CURVE,
    "lut3d:file=look.cube",
    "emphasize:width=31,height=31",
    "unsharp:sigma=3,amount=0.8",
]


@dataclass
class Peer:
    """`run` does the work, and `result` then gives its pixels or numbers."""

    name: str
    run: Callable[[], object]
    result: Callable[[], Pixels]
    share: float = 1.0  # Of the image's rows, for a peer that is too slow to run on all.


@dataclass
class Row:
    name: str
    image: str
    arguments: list[str]
    peers: Callable[[], list[Peer]]
    levels: float | None  # The largest difference allowed, in 8-bit levels; None where the peer means something else.
    target_ms: float | None = None  # On an H200.
    margin: int = 0  # Columns and rows at the edges, where the peer's border rule differs.


def steps(*specs: str) -> list[str]:
    return [word for spec in specs for word in ("-f", spec)]


def pattern(width: int, height: int, seed: int = 0) -> Pixels:
    """Slow waves with noise, as RGB from 0 to 1."""
    x, y = np.arange(width, dtype=np.float32)[None, :], np.arange(height, dtype=np.float32)[:, None]
    waves = np.stack([np.sin(x / (170 + 60 * c) + seed) * np.cos(y / (230 - 50 * c) + c) for c in range(3)], axis=-1)
    noise = np.random.default_rng(seed).standard_normal(waves.shape, dtype=np.float32)
    return np.asarray(np.clip(0.5 + 0.38 * waves + 0.03 * noise, 0, 1), dtype=np.float32)


def quantised(values: Pixels, dtype: type[np.uint8] | type[np.uint16]) -> Pixels:
    return np.asarray(np.rint(values * np.iinfo(dtype).max), dtype=dtype)


def look(size: int = 33) -> Pixels:
    """A cube in 8-bit steps, indexed by blue, green and red."""
    b, g, r = np.meshgrid(*[np.linspace(0, 1, size)] * 3, indexing="ij")
    graded = np.stack([r**0.9 * 0.9 + 0.1 * g, 0.85 * g + 0.15 * r * b, b**1.1 * 0.9 + 0.1 * (1 - r)], axis=-1)
    return np.asarray(np.rint(graded * 255) / 255)


def write_look(folder: Path) -> None:
    np.savetxt(folder / "look.cube", look().reshape(-1, 3), fmt="%.6f", header="LUT_3D_SIZE 33", comments="")


def gaussian_taps(sigma: float) -> Pixels:
    """Long enough to be within 0.002 of the whole Gaussian, as Halation's is."""
    radius = int(np.ceil(3.3 * sigma - 0.5))
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.asarray(bell / bell.sum(), dtype=np.float32)


class Scene:
    """Images by name, as arrays and as TIFF files in `folder`."""

    def __init__(self, halation: Path, folder: Path, values: Pixels) -> None:
        self.halation, self.folder = halation, folder
        height, width, _ = values.shape
        rgb8 = quantised(values, np.uint8)
        alpha = quantised(0.2 + 0.8 * values[..., :1], np.uint8)
        self.makers: dict[str, Callable[[], Pixels]] = {
            "rgb8": lambda: rgb8,
            "rgb16": lambda: quantised(values, np.uint16),
            "rgbf": lambda: values,
            "rgba8": lambda: np.concatenate([rgb8, alpha], axis=-1),
            "grey8": lambda: rgb8[..., 1],
            "grey16": lambda: quantised(values[..., 1], np.uint16),
            "other8": lambda: quantised(pattern(width, height, 1), np.uint8),
            "flatf": lambda: 0.5 + pattern(width, height, 1),
            "template16": lambda: rgb8[300:316, 400:416, 1],
            "template64": lambda: rgb8[300:364, 400:464, 1],
            "odd8": lambda: quantised(pattern(6001, 3999), np.uint8),
            "small8": lambda: rgb8[:480, :640],
            "strip8": lambda: quantised(pattern(30000, 200), np.uint8),
            "huge8": lambda: np.tile(rgb8, (3, 3, 1))[:8166, :12246],
        }
        self.made: dict[str, Pixels] = {}
        write_look(folder)

    def pixels(self, name: str) -> Pixels:
        if name not in self.made:
            pixels = self.made[name] = np.ascontiguousarray(self.makers[name]())
            tifffile.imwrite(self.folder / f"{name}.tif", pixels, photometric="rgb" if pixels.ndim == 3 else None)
        return self.made[name]

    def file(self, name: str) -> str:
        self.pixels(name)
        return f"{name}.tif"
