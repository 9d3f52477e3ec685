"""Times Halation's filters beside their peers in one run, and holds the outputs against each other.

With --device cuda the peer is NPP, which needs the CUDA toolkit, CuPy and SciPy. With --device cpu the peers are
OpenCV and libvips. All parts need numpy and tifffile, and `radius` needs matplotlib.
"""

import argparse
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from scene import REFERENCE_CHAIN, Pixels, Row, Scene, pattern, steps

WIDE_IMAGES = ["rgb8", "rgb16", "rgbf", "grey8", "grey16", "rgba8", "odd8", "strip8", "small8"]
WIDE_STEPS = ["exposure:ev=1", "gaussian:sigma=2", "gaussian:sigma=20", "box:radius=9", "maximum:radius=9"]
WIDE_STEPS += ["median:radius=2", "median:radius=10", "resize:scale=0.6"]
# Filters whose defaults leave the image as it is.
AT_WORK = {
    "straighten": "straighten:angle=3",
    "perspective": "perspective:vertical=20",
    "crop": "crop:left=5",
    "resize": "resize:scale=0.5",
    "shift": "shift:dx=0.5",
    "pad": "pad:top=16",
    "threshold": "threshold:method=otsu",
    "formula": "formula:expr=sqrt(v)*x/width",
}
MASKS = {
    "a gradient": '[[step.mask.part]]\nshape = "linear"',
    "a feathered luminance range": '[step.mask]\nfeather = 1\n[[step.mask.part]]\nshape = "luminance"',
    "a brush": '[[step.mask.part]]\nshape = "brush"\n[[step.mask.part.stroke]]\nsize = 10\npoints = [10, 10, 90, 60]',
}
RADII = [1, 2, 3, 4, 5, 7, 10, 15, 25, 50, 100, 175, 250, 500]
RADIUS_CURVES = [("gaussian:sigma", "rgb8"), ("gaussian:method=deriche,sigma", "rgb8"), ("box:radius", "rgb8")]
RADIUS_CURVES += [("maximum:radius", "rgb8"), ("median:radius", "rgb8"), ("median:radius", "rgb16")]


def table_line(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def table_head(*names: str) -> None:
    print()
    table_line(*names)
    table_line(*["---"] * len(names))


class Bench:
    def __init__(self, options: argparse.Namespace, scene: Scene) -> None:
        self.options, self.scene = options, scene
        self.is_right = True

    def halation(self, *arguments: str, environment: dict[str, str] | None = None) -> str:
        command = [str(self.scene.halation), *arguments, "--device", self.options.device]
        done = subprocess.run(
            command, cwd=self.scene.folder, capture_output=True, text=True, env=environment, check=False
        )
        if done.returncode:
            sys.exit(f"{' '.join(command)[:300]}: {done.stderr}")
        return done.stdout

    def timing(self, image: str, arguments: list[str], environment: dict[str, str] | None = None) -> Any:
        return json.loads(self.halation("bench", self.scene.file(image), *arguments, "--json", environment=environment))

    def output(self, row: Row) -> Pixels:
        source = self.scene.file(row.image)
        if row.arguments[0] == "--errors":
            found = json.loads(self.halation("compare", source, row.arguments[1], "--json"))
            by_channel = [channel[key] for key in ("rel_l1", "rel_l2") for channel in found["channels"]]
            return np.array([*by_channel, found["mean_rel"], found["max_rel"]])
        command = ["match", source, *row.arguments[1:]] if row.arguments[0] == "--match" else ["apply", source]
        with tempfile.TemporaryDirectory() as folder:
            self.halation(*command, *(row.arguments if command[0] == "apply" else []), "-o", f"{folder}/out.tif")
            return np.asarray(tifffile.imread(f"{folder}/out.tif"))

    def levels_apart(self, row: Row, theirs: Pixels) -> float:
        ours, theirs = np.atleast_3d(self.output(row)), np.atleast_3d(theirs)
        shared = tuple(slice(row.margin, side - row.margin) for side in theirs.shape[:2])
        gap = np.abs(ours[shared].astype(np.float32) - theirs[shared])
        return float(gap.max()) * (1 if ours.dtype == np.uint8 else 255)

    def peers(self) -> None:
        module = importlib.import_module("gpu_rows" if self.options.device == "cuda" else "cpu_rows")

        def median_ms(run: Callable[[], object]) -> float:
            first = float(module.milliseconds(run))
            return float(statistics.median(module.milliseconds(run) for _ in range(max(1, min(30, int(700 / first))))))

        rgba_copy_ms = median_ms(module.copier(96_000_000))
        slowness = rgba_copy_ms / getattr(module, "COPY_MS_ON_H200", rgba_copy_ms)
        print(f"A copy of 96 MB takes {rgba_copy_ms:.3g} ms.")
        timed = []
        for row in module.rows(self.scene):
            if re.search(self.options.only, f"{row.name} {row.image}"):
                ours = self.timing(row.image, row.arguments)["median_ms"]
                fastest = sorted(((median_ms(p.run) / p.share, p) for p in row.peers()), key=lambda pair: pair[0])[:1]
                best = [(peer.name, time, time / ours) for time, peer in fastest]
                timed.append((row, ours, best, [peer.result() for _, peer in fastest]))
        # Once nothing is being timed, the outputs can be compared side by side.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            checks = [[pool.submit(self.levels_apart, row, pixels) for pixels in theirs] for row, *_, theirs in timed]

        table_head("Filter", "Image", "ms", "Peer", "Peer ms", "Ratio", "Target ms", "Of copy speed", "Levels apart")
        ratios = []
        for (row, ours, best, _), futures in zip(timed, checks, strict=True):
            gaps = [future.result() for future in futures]
            is_right = row.levels is None or all(gap <= row.levels for gap in gaps)
            self.is_right &= is_right
            ratios += [ratio for _, _, ratio in best]
            share = f"{100 * rgba_copy_ms * self.scene.pixels(row.image).nbytes / 96e6 / ours:.0f}%"
            apart = ", ".join(f"{gap:.2g}" for gap in gaps) + ("" if is_right else " WRONG")
            target = "" if row.target_ms is None else f"{row.target_ms:g}" + (" missed" if ours > row.target_ms else "")
            table_line(row.name, row.image, ours, *(best[0] if best else [""] * 3), target, share, apart)
        if ratios:
            print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x.")
        if slowness > 1.1:
            print(f"The targets are for an H200, whose memory is {slowness:.2f} times as fast.")

    def chain(self) -> None:
        chain = steps(*REFERENCE_CHAIN)
        table_head("Reference chain", "Image", "Median ms", "99th percentile", "Slowest", "Drafts")
        cold = {**os.environ, "CUDA_CACHE_DISABLE": "1"}
        for name, image, arguments, environment in [
            ("all steps, without the preview", "rgb8", [], None),
            ("first step changed", "rgb8", ["--drag", "1:border=mirror replicate"], None),
            ("last step changed", "rgb8", ["--drag", "6:amount=0.79 0.8"], None),
            ("exposure swept", "rgb8", ["--drag", "2:ev"], None),
            ("median's radius swept, cold driver cache", "rgb8", ["--drag", "1:radius"], cold),
            ("sharpening's sigma swept, cold driver cache", "rgb8", ["--drag", "6:sigma"], cold),
            ("first step changed", "huge8", ["--drag", "1:border=mirror replicate"], None),
        ]:
            found = self.timing(image, chain + arguments, environment)
            size = f"{found['width'] * found['height'] / 1e6:.0f} MP"
            table_line(name, size, *[found[key] for key in ("median_ms", "p99_ms", "max_ms", "drafts")])

    def aids(self) -> None:
        table_head("Exposure swept", "Median ms", "99th percentile")
        rows = {"alone": steps("exposure"), "with the live measures": [*steps("exposure"), "--measures"]}
        for number, (name, mask) in enumerate(MASKS.items()):
            (self.scene.folder / f"{number}.toml").write_text(f'version = 2\n[[step]]\nfilter = "exposure"\n{mask}')
            rows[f"through {name}"] = ["--chain", f"{number}.toml"]
        for name, arguments in rows.items():
            found = self.timing("rgb8", [*arguments, "--drag", "1:ev"])
            table_line(name, found["median_ms"], found["p99_ms"])

    def wide(self) -> None:
        table_head("ms", *WIDE_IMAGES)
        for spec in WIDE_STEPS:
            table_line(spec, *[self.timing(image, steps(spec))["median_ms"] for image in WIDE_IMAGES])

    def catalogue(self) -> None:
        files = {"lut3d": "look.cube", "combine": self.scene.file("other8")}
        table_head("Filter", "ms")
        for name in [entry["id"] for entry in json.loads(self.halation("filters", "--json"))]:
            spec = f"{name}:file={files[name]}" if name in files else AT_WORK.get(name, name)
            if re.search(self.options.only, name):
                table_line(spec, self.timing("rgb8", steps(spec))["median_ms"])

    def radius(self) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 4.5), layout="constrained")
        axes = figure.subplots()
        table_head("ms at radius", *map(str, RADII))
        for name, image in RADIUS_CURVES:
            radii = [radius for radius in RADII if radius <= 250 or not name.startswith("median")]
            found = [self.timing(image, steps(f"{name}={radius}")) for radius in radii]
            table_line(f"{name}, {image}", *[timing["median_ms"] for timing in found])
            axes.loglog(radii, [timing["median_ms"] for timing in found], "o-", markersize=3, label=f"{name}, {image}")
            axes.set(title=found[0]["device_name"], xlabel="radius or sigma, px", ylabel="ms for 24 MP")
        axes.grid(alpha=0.3, which="both")
        figure.legend(loc="outside lower center", ncols=3, fontsize="small")
        figure.savefig(self.options.plot, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("halation", type=Path)
    parser.add_argument("parts", nargs="+", choices=["peers", "chain", "aids", "wide", "catalogue", "radius"])
    parser.add_argument("--device", choices=["cuda", "cpu"], required=True)
    parser.add_argument("--photo", help="an 8-bit RGB TIFF to use in place of the generated 6000x4000 image")
    parser.add_argument("--only", default="", help="a pattern for the rows of `peers` and `catalogue`")
    parser.add_argument("--plot", default="radius.png", help="where `radius` draws")
    options = parser.parse_args()
    values = tifffile.imread(options.photo).astype(np.float32) / 255 if options.photo else pattern(6000, 4000)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Scene(options.halation.resolve(), Path(folder), values))
        for part in options.parts:
            getattr(bench, part)()
    sys.exit(0 if bench.is_right else "An output differs from its peer's by more than its row allows.")


if __name__ == "__main__":
    main()
