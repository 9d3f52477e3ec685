"""Halation's filters beside NPP's."""

import ctypes
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import cupy as cp
import npp
import numpy as np
from npp import REPLICATE, Image, Pair, pointers, prepare
from scene import S_CURVE, Peer, Pixels, Row, Scene, gaussian_taps, look, steps
from scipy.interpolate import PchipInterpolator

ORIGIN = Pair(0, 0)
COPY_MS_ON_H200 = 0.053  # Of 6000x4000 RGBA8.


def milliseconds(run: Callable[[], object]) -> float:
    """By CUDA events, as Halation times itself."""
    start, end = cp.cuda.Event(), cp.cuda.Event()
    start.record()
    run()
    end.record()
    end.synchronize()
    return float(cp.cuda.get_elapsed_time(start, end))


def copier(size: int) -> Callable[[], object]:
    source, target = cp.ones(size, cp.uint8), cp.empty(size, cp.uint8)
    return lambda: target.data.copy_from_device_async(source.data, size)


def peer(out: Image, *calls: Any, share: float = 1.0) -> list[Peer]:
    return [Peer("NPP", lambda: [call() for call in calls], out.pixels, share)]


def plain(name: str, image: Image, *arguments: Any, other: Image | None = None, suffix: str = "") -> list[Peer]:
    out, inputs = image.like(), [other, image] if other else [image]
    return peer(out, prepare(f"{name}_{image.kind}{suffix}_Ctx", *inputs, out, image.size, *arguments))


def bordered(name: str, image: Image, out: Image, *arguments: Any) -> Any:
    return prepare(f"{name}_{image.kind}_Ctx", image, image.size, ORIGIN, out, out.size, *arguments)


def once(name: str, image: Image, *arguments: Any) -> list[Peer]:
    out = image.like()
    return peer(out, bordered(name, image, out, *arguments, REPLICATE))


def separable(image: Image, row: Pixels, column: Pixels, anchor: int) -> list[Peer]:
    middle, out, floats = image.like(), image.like(), "" if image.kind.startswith("32f") else "32f"
    across = bordered(f"FilterRowBorder{floats}", image, middle, cp.asarray(row), len(row), anchor, REPLICATE)
    down = bordered(f"FilterColumnBorder{floats}", middle, out, cp.asarray(column), len(column), anchor, REPLICATE)
    return peer(out, across, down)


def box_call(image: Image, out: Image, side: int) -> Any:
    window = [Pair(side, side), Pair(side // 2, side // 2), REPLICATE]
    if side < 31:
        return bordered("FilterBoxBorder", image, out, *window)
    buffer = npp.scratch("FilterBoxBorderAdvancedGetDeviceBufferSize", image.size, image.array.shape[2])
    return bordered("FilterBoxBorderAdvanced", image, out, *window, buffer)


def box(image: Image, side: int) -> list[Peer]:
    out = image.like()
    return peer(out, box_call(image, out, side))


def emphasize(image: Image, side: int) -> list[Peer]:
    """Both signs of the difference, so that it is not saturated away."""
    mean, above, below, out = (image.like() for _ in range(4))
    arithmetic = [("Sub", mean, image, above), ("Sub", image, mean, below), ("Add", image, above, mean)]
    calls = [prepare(f"{op}_{image.kind}Sfs_Ctx", *images, image.size, 0) for op, *images in arithmetic]
    last = prepare(f"Sub_{image.kind}Sfs_Ctx", below, mean, out, image.size, 0)
    return peer(out, box_call(image, mean, side), *calls, last)


def extreme(name: str, image: Image, side: int) -> list[Peer]:
    if side < 7:
        return once(name, image, Pair(side, side), Pair(side // 2, side // 2))
    middle, out = image.like(), image.like()
    across = bordered(name, image, middle, Pair(side, 1), Pair(side // 2, 0), REPLICATE)
    return peer(out, across, bordered(name, middle, out, Pair(1, side), Pair(0, side // 2), REPLICATE))


def median(pixels: Pixels, side: int) -> list[Peer]:
    """On padded pixels, and for a large window on a strip of them."""
    rows, half = len(pixels) if side <= 7 else 512 if side <= 31 else 128, side // 2
    padded = Image.of(np.pad(pixels, ((half, half), (half, half), (0, 0)), "edge")[: rows + side - 1])
    out, window = padded.like(pixels.shape[1], rows), Pair(side, side)
    buffer = npp.scratch(f"FilterMedianGetBufferSize_{out.kind}_Ctx", out.size, window)
    call = prepare(f"FilterMedian_{out.kind}_Ctx", padded, out, out.size, window, ORIGIN, buffer)
    return peer(out, call, share=rows / len(pixels))


def resize(image: Image, scale: float, method: int) -> list[Peer]:
    out = image.like(round(image.size.x * scale), round(image.size.y * scale))
    return peer(out, prepare(f"Resize_{image.kind}_Ctx", image, image.size, image.box, out, out.size, out.box, method))


def tables(name: str, image: Image, arrays: list[list[Any]], *arguments: Any) -> list[Peer]:
    (found,) = plain(name, image, *[pointers(group) for group in arrays], *arguments)
    return [Peer("NPP", lambda _keep_alive=arrays: found.run(), found.result)]  # type: ignore[misc]


def cubic(image: Image) -> list[Peer]:
    """NPP's own cubic overshoots, so it is given Halation's curve at 18 levels."""
    levels = np.arange(0, 256, 15)
    values = np.rint(255 * PchipInterpolator([0, 0.25, 0.75, 1], [0, 0.2, 0.8, 1])(levels / 255))
    arrays = [[cp.asarray(numbers, cp.int32)] * 4 for numbers in (values, levels)]
    return tables("LUT_Cubic", image, arrays, (ctypes.c_int * 4)(*[len(levels)] * 4))


def cube(image: Image) -> list[Peer]:
    packed = np.rint(look() * 255).astype(np.uint32) @ np.array([1, 1 << 8, 1 << 16], np.uint32)
    levels, out = [np.rint(np.linspace(0, 255, 33)).astype(np.uint8)] * 3, image.like()
    arguments = [cp.asarray(packed), pointers(levels), (ctypes.c_int * 3)(33, 33, 33)]
    call = prepare("LUT_Trilinear_8u_C4R_Ctx", image, out, image.size, *arguments)
    return peer(out, call, lambda: levels)


def moved(name: str, image: Image, out: Image, *arguments: Any) -> list[Peer]:
    return peer(out, prepare(f"{name}_{image.kind}_Ctx", image, *[out if a is None else a for a in arguments]))


def relative_errors(image: Image, reference: Image) -> list[Peer]:
    """Each channel's rel_l1 and rel_l2, then mean_rel over the three colour channels, and max_rel."""
    found, buffer = cp.zeros(10), cp.zeros(64 << 20, cp.uint8)
    places = {"NormRel_L1": 0, "NormRel_L2": 4, "AverageRelativeError": 8, "MaximumRelativeError": 9}
    calls = [prepare(f"{n}_8u_C4R_Ctx", image, reference, image.size, found[at:], buffer) for n, at in places.items()]
    scale = np.array([1, 1, 1, 1, 1, 1, 4 / 3, 1])
    return [Peer("NPP", lambda: [call() for call in calls], lambda: found.get()[[0, 1, 2, 4, 5, 6, 8, 9]] * scale)]


def scores(name: str, image: Image, template: Image) -> list[Peer]:
    out = image.like(image.size.x - template.size.x + 1, image.size.y - template.size.y + 1, np.float32)
    has_buffer = name.endswith("Level")
    buffer = [npp.scratch("ValidNormLevelGetBufferHostSize_8u32f_C1R_Ctx", image.size)] if has_buffer else []
    return peer(out, prepare(f"{name}_8u32f_C1R_Ctx", image, image.size, template, template.size, out, *buffer))


def in_place(name: str, image: Image, other: Image) -> list[Peer]:
    out = image.like()
    out.storage[...] = image.storage
    return peer(out, prepare(f"{name}_8u_C4IR_Ctx", other, out, image.size))


def morphology(name: str, image: Image) -> list[Peer]:
    buffer = cp.zeros(4 * image.storage.nbytes, cp.uint8)
    return once(f"Morph{name}Border", image, cp.ones(25, cp.uint8), Pair(5, 5), Pair(2, 2), buffer)


def gradient(image: Image) -> list[Peer]:
    """From a maximum and a minimum, since NPP 13.0's own gradient gives the closing less the image."""
    most, least, out = (image.like() for _ in range(3))
    window = [Pair(5, 5), Pair(2, 2), REPLICATE]
    extremes = [bordered("FilterMaxBorder", image, most, *window), bordered("FilterMinBorder", image, least, *window)]
    return peer(out, *extremes, prepare("Sub_8u_C4RSfs_Ctx", least, most, out, image.size, 0))


def bilateral(image: Image, radius: int) -> list[Peer]:
    """NPP takes three channels, weighs each by itself, and has a square window."""
    rgb = Image(image.size.x, image.size.y, 3, np.uint8)
    rgb.array[...] = image.array[..., :3]
    return once("FilterBilateralGaussBorder", rgb, radius, 1, (0.05 * 255) ** 2, (radius / 2) ** 2)


def unsharp(image: Image) -> list[Peer]:
    out, buffer = image.like(), npp.scratch("FilterUnsharpGetBufferSize_8u_C4R", 7.0, 2.0)
    arguments = [image, ORIGIN, out, image.size, 7.0, 2.0, 0.8, 0.0, REPLICATE, buffer]
    return peer(out, prepare("FilterUnsharpBorder_8u_C4R_Ctx", *arguments))


def to_bytes(image: Image, low: float, high: float) -> list[Peer]:
    """NPP rounds down, so its code stands for the middle of a step."""
    out = image.like(dtype=np.uint8)
    call = prepare("Scale_32f8u_C4R_Ctx", image, out, image.size, low, high)
    return [Peer("NPP", call, lambda: (out.pixels() + 0.5) / 255)]


def resize_on_centres(image: Image) -> list[Peer]:
    out, numbers = image.like(image.size.x * 3 // 2, image.size.y * 3 // 2), map(ctypes.c_double, (1.5, 1.5, 0, 0))
    source = [image.storage, image.size, image.storage.strides[0], image.box]
    return peer(out, prepare("ResizeSqrPixel_8u_C4R_Ctx", *source, out, out.box, *numbers, npp.LINEAR))


def further_rows(scene: Scene, rgb: Image, other: Image, floats: Image) -> Iterator[Row]:
    """NPP's other counterparts, which have no target."""
    for op, theirs, levels in [
        ("add", partial(plain, "Add", rgb, 0, other=other, suffix="Sfs"), 0),
        ("multiply", partial(plain, "Mul", rgb, 8, other=other, suffix="Sfs"), 1),
        ("difference", partial(plain, "AbsDiff", rgb, other=other), 0),
        ("and", partial(plain, "And", rgb, other=other), 0),
        ("or", partial(plain, "Or", rgb, other=other), 0),
        ("min", partial(in_place, "MinEvery", rgb, other), 0),
        ("max", partial(in_place, "MaxEvery", rgb, other), 0),
    ]:
        yield Row(f"combine:op={op}", "rgb8", steps(f"combine:op={op},file={scene.file('other8')}"), theirs, levels)
    divide = partial(plain, "Div", floats, other=Image.of(scene.pixels("flatf")))
    yield Row("combine:op=divide", "rgbf", steps(f"combine:op=divide,file={scene.file('flatf')}"), divide, 0.001)
    rescale = steps("rescale:from_min=-0.5,from_max=1.25")
    yield Row("rescale", "rgbf", rescale, partial(to_bytes, floats, -0.5, 1.25), 0.501)
    yield Row("unsharp:sigma=2", "rgb8", steps("unsharp:sigma=2,amount=0.8"), partial(unsharp, rgb), 2, margin=8)
    yield Row(
        "morphology:op=gradient,radius=2", "rgb8", steps("morphology:op=gradient,radius=2"), partial(gradient, rgb), 0
    )
    for name in ["Open", "Close", "TopHat"]:
        spec = f"morphology:op={name.lower()},radius=2"
        yield Row(spec, "rgb8", steps(spec), partial(morphology, name, rgb), 0, margin=4)
    for mode, name, fill in [("replicate", "Replicate", []), ("constant", "Const", [(ctypes.c_uint8 * 4)()])]:
        out = rgb.like(rgb.size.x + 9, rgb.size.y + 5)
        pad = partial(moved, f"Copy{name}Border", rgb, out, rgb.size, None, out.size, 5, 9, *fill)
        yield Row(f"pad, {mode}", "rgb8", steps(f"pad:top=5,left=9,mode={mode}"), pad, 0)
    yield Row("flip", "rgb8", steps("flip"), partial(plain, "Mirror", rgb, npp.VERTICAL_AXIS), 0)
    enlarge = steps("resize:scale=1.5,method=linear")
    yield Row("resize x1.5, linear, beside SqrPixel", "rgb8", enlarge, partial(resize_on_centres, rgb), 1, margin=8)


def rows(scene: Scene) -> Iterator[Row]:
    on = cache(lambda name: Image.of(scene.pixels(name)))
    rgb, grey, other, size = on("rgb8"), on("grey8"), on("other8"), on("rgb8").size

    def row(spec: str, peers: Any, levels: float | None, target: float | None = None, **more: Any) -> Row:
        image = more.pop("image", "rgb8")
        return Row(more.pop("name", spec), image, steps(spec), peers, levels, target, **more)

    yield row("invert", partial(plain, "Not", rgb), 0, 0.06)
    yield row(S_CURVE, partial(cubic, rgb), 2, 0.06, name="curves")
    colors = np.random.default_rng(0).integers(0, 256, (256, 4), np.uint8)
    palette = partial(tables, "LUTPalette", rgb, [[cp.asarray(column) for column in colors.T.copy()]], 8)
    yield row("palette:colors=" + " ".join(bytes(c[:3]).hex() for c in colors), palette, 0, 0.06, name="palette")
    for op, shift, levels in [("subtract", 0, 0), ("subtract", 1, 1), ("xor", 0, 0)]:
        scaled = {"suffix": "Sfs"} if op == "subtract" else {}
        combine = partial(plain, op[:3].title(), rgb, *[shift] * len(scaled), other=other, **scaled)
        spec = f"combine:op={op},shift={shift}"
        yield row(f"{spec},file={scene.file('other8')}", combine, levels, 0.10, name=spec)
    yield row("lut3d:file=look.cube,interpolation=trilinear", partial(cube, rgb), 2, 0.13, name="lut3d, trilinear")
    yield row("lut3d:file=look.cube", partial(cube, rgb), 2, 0.13, name="lut3d, tetrahedral")
    yield row("sharpen", partial(once, "FilterSharpenBorder", rgb), 1, 0.13)
    subpixel = partial(moved, "CopySubpix", rgb, rgb.like(size.x - 1, size.y - 1), None, Pair(size.x - 1, size.y - 1))
    yield row("shift:dx=0.25,dy=0.5", partial(subpixel, 0.25, 0.5), 1, 0.072, margin=1)
    padded = rgb.like(size.x + 34, size.y + 34)
    wrap = partial(moved, "CopyWrapBorder", rgb, padded, size, None, padded.size, 17, 17)
    yield row("pad:top=17,left=17,bottom=17,right=17", wrap, 0, 0.068, name="pad, wrap")
    yield row("transpose", partial(moved, "Transpose", rgb, rgb.like(size.y, size.x), None, size), 0)

    for image, targets in [("rgb8", (0.11, 0.25, 0.4, 0.4)), ("rgbf", (0.26, 0.38, 0.8, 0.8))]:
        for sigma, target in zip((1, 3, 10, 50), targets, strict=True):
            taps = gaussian_taps(sigma)
            blur = partial(separable, on(image), taps, taps, len(taps) // 2)
            yield row(f"gaussian:sigma={sigma}", blur, 2 if image == "rgb8" else 0.51, target, image=image)
    taps = np.array([0.1, 0.2, 0.5], np.float32)
    spec = "convolve:row=.1 .2 .5,column=.5 .2 .1,anchor_x=0,anchor_y=0"
    uneven = partial(separable, on("rgbf"), taps, taps[::-1].copy(), 0)
    yield row(spec, uneven, 0.01, image="rgbf", name="convolve, row and column")
    kernel = np.arange(25, dtype=np.float32).reshape(5, 5) / 300
    spec = "convolve:kernel=" + ";".join(" ".join(map(str, line)) for line in kernel)
    full = partial(once, "FilterBorder32f", rgb, cp.asarray(kernel), Pair(5, 5), Pair(2, 2))
    yield row(spec, full, 1, name="convolve, 5x5")

    for side, box_target, target in [(3, 0.12, 0.075), (7, 0.2, 0.2), (31, 0.35, 0.35), (101, 0.4, 0.4)]:
        yield row(f"box:radius={side // 2}", partial(box, rgb, side), 1, box_target)
        yield row(f"maximum:radius={side // 2}", partial(extreme, "FilterMaxBorder", rgb, side), 0, target)
    yield row("minimum:radius=3", partial(extreme, "FilterMinBorder", rgb, 7), 0, 0.2)
    for side, target in [(7, 0.08), (31, 0.12)]:
        yield row(f"emphasize:width={side},height={side}", partial(emphasize, grey, side), 1, target, image="grey8")

    medians = {
        "rgb8": {3: 0.14, 5: 0.6, 7: 1.5, 15: 8, 31: 20, 61: 25},
        "rgbf": {3: 0.23, 5: 1, 7: 2.5, 15: 15, 31: 60},
    }
    for image, sides in medians.items():
        for side, target in sides.items():
            yield row(f"median:radius={side // 2}", partial(median, scene.pixels(image), side), 0, target, image=image)
    yield row("median:radius=100", list, None, 30)
    for radius, target in [(3, 0.56), (7, 2.3)]:
        yield row(f"bilateral:radius={radius}", partial(bilateral, on("rgb8"), radius), None, target)

    for scale, method, theirs, allowed, goal in [
        (1.5, "linear", npp.LINEAR, None, 0.11),
        (1.5, "lanczos", npp.LANCZOS, None, 0.4),
        (2.0, "nearest", npp.NEAREST, 0, None),
        (0.32, "area", npp.SUPER, 1, 0.04),
        (0.32, "lanczos", npp.LANCZOS, None, 0.12),
    ]:
        yield row(f"resize:scale={scale},method={method}", partial(resize, rgb, scale, theirs), allowed, goal, margin=8)

    errors = partial(relative_errors, rgb, other)
    yield Row("relative errors", "rgb8", ["--errors", scene.file("other8")], errors, 0.001, 0.12)
    for side, target in [(16, 1.5), (64, 4)]:
        ccoeff = partial(scores, "CrossCorrValid_NormLevel", grey, on(f"template{side}"))
        yield Row(f"ccoeff, {side} px", "grey8", ["--match", scene.file(f"template{side}")], ccoeff, 0.5, target)
    for method, name in [("ccorr", "CrossCorrValid_Norm"), ("sqdiff", "SqrDistanceValid_Norm")]:
        arguments = ["--match", scene.file("template16"), "--method", method]
        yield Row(f"{method}, 16 px", "grey8", arguments, partial(scores, name, grey, on("template16")), 0.05)
    yield from further_rows(scene, rgb, other, on("rgbf"))
