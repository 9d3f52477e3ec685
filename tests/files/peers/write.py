"""Fills a folder with files from other programs' encoders, and prints as JSON what each holds."""

import io
import itertools
import json
import struct
import sys
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import OpenEXR  # type: ignore[import-not-found]
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageCms

Array = NDArray[Any]

HEIGHT, WIDTH = 21, 37
LEVEL = 1 / 255
FOLDER = Path(sys.argv[1])
RANDOM = np.random.default_rng(7)
CASES: list[dict[str, Any]] = []


def expect(name: str, values: Array, tolerance: float = 0, **facts: Any) -> Path:
    """Unsigned samples of up to 16 bits are expected on the 0..1 scale, and other integers as counts."""
    is_code = values.dtype in (np.uint8, np.uint16)
    white = np.iinfo(values.dtype).max if is_code else 1
    CASES.append(
        {
            "file": name,
            "shape": np.atleast_3d(values).shape,
            "values": (values.astype(np.float32) / np.float32(white)).ravel().tolist(),
            "counts": values.dtype.kind in "iu" and not is_code,
            "tolerance": tolerance,
            "page": 0,
            **facts,
        }
    )
    return FOLDER / name


def noise(dtype: str, *channels: int) -> Array:
    shape = (HEIGHT, WIDTH, *channels)
    if dtype.startswith("f"):
        return RANDOM.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return RANDOM.integers(max(limits.min, -(2**24)), min(limits.max, 2**24), shape, endpoint=True).astype(dtype)


def smooth(channels: int) -> Array:
    y, x, channel = np.mgrid[:HEIGHT, :WIDTH, :channels]
    return np.asarray(128 + 90 * np.sin(x / 31 + y / 47 + channel)).astype("u1")


def tiff_samples() -> None:
    layouts: dict[str, dict[str, Any]] = {
        "strips": {"rowsperstrip": 5},
        "tiles": {"tile": (16, 16), "compression": "zlib", "predictor": True, "byteorder": ">"},
        "lzw": {"compression": "lzw", "predictor": True, "bigtiff": True},
        "zstd": {"compression": "zstd", "byteorder": ">"},
        "packbits": {"compression": "packbits"},
    }
    for dtype, (name, layout) in itertools.product(
        ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"], layouts.items()
    ):
        grey, rgb = noise(dtype), noise(dtype, 3)
        tifffile.imwrite(expect(f"grey-{dtype}-{name}.tif", grey), grey, **layout)
        tifffile.imwrite(expect(f"rgb-{dtype}-{name}.tif", rgb), rgb, photometric="rgb", **layout)
        path = expect(f"planar-{dtype}-{name}.tif", rgb)
        tifffile.imwrite(path, np.moveaxis(rgb, 2, 0), photometric="rgb", planarconfig="separate", **layout)


def tiff_models() -> None:
    for bits in [2, 4, 10, 12, 14]:
        codes = RANDOM.integers(0, 2**bits, (HEIGHT, WIDTH)).astype("u1" if bits < 8 else "u2")
        path = expect(f"{bits}-bit.tif", codes / (2**bits - 1), 0.51 / 65535)
        with tifffile.TiffWriter(path) as tiff:
            rows = np.unpackbits(codes.astype(">u2").view("u1").reshape(HEIGHT, WIDTH, 2), axis=2)[..., -bits:]
            packed = np.packbits(rows.reshape(HEIGHT, -1), axis=1)
            tiff.write(packed)
        with tifffile.TiffFile(path, mode="r+") as tiff_file:
            tiff_file.pages.first.tags["ImageWidth"].overwrite(WIDTH)
            tiff_file.pages.first.tags["BitsPerSample"].overwrite(bits)

    grey, pair, four, five = noise("u1"), noise("u2", 2), noise("u1", 4), noise("u2", 5)
    tifffile.imwrite(expect("inverted.tif", 255 - grey), grey, photometric="miniswhite")
    tifffile.imwrite(expect("grey-alpha.tif", pair), pair, photometric="minisblack", extrasamples=["unassalpha"])
    tifffile.imwrite(
        expect("bands.tif", five[..., :3], warning="5 channels"), five, photometric="minisblack", planarconfig="contig"
    )
    tifffile.imwrite(expect("rgbx.tif", four[..., :3]), four, photometric="rgb", extrasamples=["unspecified"])
    straight = np.tile(np.array([0.5, 1, 2, 0.25], "f4"), (2, 2, 1))
    multiplied = straight * np.array([0.25, 0.25, 0.25, 1], "f4")
    tifffile.imwrite(expect("premultiplied.tif", straight), multiplied, photometric="rgb", extrasamples=["assocalpha"])
    colors = RANDOM.integers(0, 65536, (3, 256)).astype("u2")
    tifffile.imwrite(expect("palette.tif", colors.T[grey]), grey, photometric="palette", colormap=colors)

    rgb = smooth(3)
    lossy: dict[str, Any] = {"compression": "jpeg", "compressionargs": {"level": 98}}
    tifffile.imwrite(FOLDER / "jpeg-tiles.tif", rgb, tile=(16, 16), **lossy)
    expect("jpeg-tiles.tif", tifffile.imread(FOLDER / "jpeg-tiles.tif"), LEVEL)
    tifffile.imwrite(expect("webp.tif", rgb), rgb, compression="webp", compressionargs={"lossless": True})
    Image.fromarray(rgb).save(expect("jpeg-rgb.tif", rgb, 3 * LEVEL), compression="jpeg", quality=98)
    Image.fromarray(rgb).convert("YCbCr").save(expect("ycbcr.tif", rgb, 3 * LEVEL))
    lab = ImageCms.profileToProfile(
        Image.fromarray(rgb), ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), outputMode="LAB"
    )
    assert lab is not None
    lab.save(expect("lab.tif", np.asarray(lab.convert("RGB")), 3 * LEVEL))

    bitmap = noise("u1") > 90
    for compression, tags in [
        ("tiff_ccitt", {}),
        ("group3", {}),
        ("group3", {292: 1}),
        ("group3", {292: 5}),
        ("group4", {266: 2}),
    ]:
        path = expect(f"fax-{len(CASES)}.tif", bitmap.astype("f4"))
        Image.fromarray(bitmap).save(path, compression=compression, tiffinfo=tags)


def tiff_stacks() -> None:
    stack = np.stack([noise("u2") for _ in range(12)])
    path = expect("imagej.tif", stack[11], page=11, pixel_size=0.1)
    tifffile.imwrite(path, stack, imagej=True, resolution=(10, 10), metadata={"unit": "um"})
    tifffile.imwrite(expect("one-directory.tif", stack[0], warning="12 images"), stack, imagej=True, truncate=True)
    path = expect("ome.tif", stack[1], page=1, pixel_size=0.25)
    tifffile.imwrite(path, stack, ome=True, metadata={"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"})
    with tifffile.TiffWriter(expect("thumbnail-first.tif", stack[0])) as tiff:
        tiff.write(stack[0, ::4, ::4], subfiletype=1)
        tiff.write(stack[0])


def cmyk_profile() -> bytes:
    """A press whose inks are far from the plain formula: a table with a point at each corner."""
    corners = [
        (235 - 40 * (c + m) - 20 * y - 90 * k, 128 + 22 * m - 12 * c, 128 + 25 * y - 15 * c)
        for c, m, y, k in itertools.product([0, 1], repeat=4)
    ]
    unit_matrix = struct.pack(">9i", *(65536 * (index % 4 == 0) for index in range(9)))
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + unit_matrix + 4 * ramp + bytes(itertools.chain(*corners)) + 3 * ramp
    header = struct.pack(
        ">I4xI12s12x4s28x3i", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp", 63190, 65536, 54061
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def cmyk() -> None:
    ink, profile = Image.frombytes("CMYK", (WIDTH, HEIGHT), smooth(4).tobytes()), cmyk_profile()
    press = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    seen = np.asarray(ImageCms.profileToProfile(ink, press, ImageCms.createProfile("sRGB"), outputMode="RGB"))
    ink.save(expect("cmyk-profile.tif", seen, 2 * LEVEL), icc_profile=profile)
    ink.save(expect("cmyk-profile.jpg", seen, 3 * LEVEL), icc_profile=profile, quality=100)
    ink.save(expect("cmyk-plain.jpg", np.asarray(ink.convert("RGB")), 3 * LEVEL), quality=100)
    for subsampling in [1, 2]:
        file = io.BytesIO()
        ink.resize((64, 48)).save(file, "JPEG", subsampling=subsampling)
        seen = np.asarray(Image.open(file).convert("RGB"))
        expect(f"cmyk-subsampled-{subsampling}.jpg", seen, 1.5 * LEVEL).write_bytes(file.getvalue())


def other_formats() -> None:
    rgb, rgba, deep, floats = noise("u1", 3), noise("u1", 4), noise("u2", 3), noise("f4", 3)
    for name in ["a.bmp", "a.ppm"]:
        Image.fromarray(rgb).save(expect(name, rgb))
    counts = noise("u2") >> 4
    expect("12-bit.pgm", counts / 4095, 0.51 / 65535).write_bytes(b"P5 37 21 4095\n" + counts.astype(">u2").tobytes())
    header = b"P7\nWIDTH 37\nHEIGHT 21\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    expect("a.pam", rgba).write_bytes(header + rgba.tobytes())
    Image.fromarray(rgba).save(expect("a.webp", rgba), lossless=True, exact=True)
    Image.fromarray(floats[..., 0]).save(expect("a.pfm", floats[..., 0]))
    for samples in [rgba, deep, deep[..., 0].copy(), floats]:
        expect(f"{len(CASES)}.jxl", samples).write_bytes(imagecodecs.jpegxl_encode(samples, lossless=True))
    twelve = smooth(1).astype("u2") * 16
    expect("12-bit.jpg", twelve / 4095, LEVEL).write_bytes(imagecodecs.jpeg8_encode(twelve, level=98, bitspersample=12))
    expect("lossless.jpg", deep[..., 0]).write_bytes(
        imagecodecs.jpeg8_encode(deep[..., 0].copy(), lossless=True, bitspersample=16)
    )

    layered = {f"View.Combined.{name}": floats[..., index].copy() for index, name in enumerate("RGB")}
    for compression in [OpenEXR.PIZ_COMPRESSION, OpenEXR.ZIP_COMPRESSION]:
        channels = {"Depth.Z": noise("f4"), **layered}
        OpenEXR.File({"compression": compression}, channels).write(str(expect(f"{len(CASES)}.exr", floats)))
    identifiers = noise("u4")
    OpenEXR.File({}, {"id": identifiers}).write(str(expect("ids.exr", identifiers)))


if __name__ == "__main__":
    for write in [tiff_samples, tiff_models, tiff_stacks, cmyk, other_formats]:
        write()
    print(json.dumps(CASES))
