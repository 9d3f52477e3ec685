"""Prints, as JSON, what other programs' codecs find in the files that are named.

With --srgb, Little CMS converts each from its embedded profile. With --rgb, Pillow converts it with none.
"""

import io
import json
import sys
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import OpenEXR  # type: ignore[import-not-found]
import tifffile
from PIL import Image, ImageCms

MICROMETRES = {"NONE": None, "INCH": 25400, "CENTIMETER": 10000}


def read(path: Path, to_srgb: bool) -> dict[str, Any]:
    pixel_size = None
    if to_srgb:
        image = Image.open(path)
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        srgb = ImageCms.createProfile("sRGB")
        samples = np.asarray(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB"))
    elif "--rgb" in sys.argv:
        samples = np.asarray(Image.open(path).convert("RGB"))
    elif path.suffix == ".tif":
        with tifffile.TiffFile(path) as tiff:
            samples, page = tiff.asarray(), tiff.pages.first
            in_microns = (tiff.imagej_metadata or {}).get("unit") == "micron"
            unit = 1 if in_microns else MICROMETRES[tifffile.RESUNIT(page.resolutionunit).name]
            pixel_size = unit and [unit / density for density in page.resolution]
    elif path.suffix == ".exr":
        with OpenEXR.File(str(path)) as exr:
            (channel,) = exr.channels().values()
            samples = channel.pixels.copy()
    elif path.suffix == ".png":
        # Pillow narrows 16-bit colour, but it is the stricter about checksums.
        Image.open(path).verify()
        samples = imagecodecs.png_decode(path.read_bytes())
    else:
        samples = np.asarray(Image.open(path))
    white = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    values = samples.astype(np.float32) / np.float32(white)
    return {"values": values.ravel().tolist(), "pixel_size": pixel_size}


if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if not name.startswith("--")]
    print(json.dumps([read(Path(name), "--srgb" in sys.argv) for name in names]))
