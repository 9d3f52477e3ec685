"""Times writing each format with `apply`, and opening it in the window, for a small and a large photograph.
It also gives the peak memory of the large one's export.

Usage: formats.py HALATION PHOTO [OTHER_FILE]...
Needs numpy, tifffile and a display. Other files, such as RAW or HEIC, are only opened.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from scale import measure, open_window

FORMATS = {
    "JPEG": ["out.jpg"],
    "PNG": ["out.png"],
    "TIFF, 16-bit": ["out.tif", "--depth", "16"],
    "WebP": ["out.webp"],
    "WebP, lossless": ["out.webp", "--lossless"],
    "AVIF": ["out.avif"],
    "EXR": ["out.exr"],
}
RUNS = 3


def main() -> None:
    halation, photo, *others = (str(Path(argument).resolve()) for argument in sys.argv[1:])

    def export(source: str, *arguments: str) -> tuple[float, float, float]:
        return measure([halation, "apply", source, "--overwrite", "-o", *arguments])

    def opening(path: str) -> str:
        return f"{statistics.median(open_window([halation, path])[0] for _ in range(RUNS)):.2f}"

    print("| Format | Export, small | Export | Launch to picture, small | Launch to picture | Export's peak, MB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HALATION_HOME"] = scratch
        export(photo, "small.jpg", "--long-edge", "640")
        for name, (file, *options) in FORMATS.items():
            exports, openings = [], []
            for source in ["small.jpg", photo]:
                # Alone in its folder, a file has no neighbours to prefetch.
                path = str(Path(tempfile.mkdtemp(dir=scratch), file))
                seconds, _, peaks = zip(*(export(source, path, *options) for _ in range(RUNS)), strict=True)
                exports.append(f"{statistics.median(seconds):.2f}")
                openings.append(opening(path))
            print("|", " | ".join([name, *exports, *openings, f"{max(peaks):.0f}"]), "|", flush=True)
        for path in others:
            print(f"| {Path(path).name} | | | | {opening(path)} | |", flush=True)


if __name__ == "__main__":
    main()
