"""Halation's filters beside OpenCV's and libvips's, on the same cores."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
import opencv_chain
import pyvips
from scene import REFERENCE_CHAIN, Peer, Pixels, Row, Scene, gaussian_taps, steps

pyvips.cache_set_max(0)


def milliseconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return 1e3 * (time.perf_counter() - start)


def copier(size: int) -> Callable[[], object]:
    source, target = np.ones(size, np.uint8), np.ones(size, np.uint8)
    return lambda: np.copyto(target, source)


def opencv(call: Callable[..., Any], output: str = "dst") -> Peer:
    """Writes into the same memory each time, as Halation does."""
    out = call()
    return Peer("OpenCV", lambda: call(**{output: out}), lambda: np.asarray(out))


def libvips(pixels: Pixels, operation: Callable[[Any, bool], Any]) -> Peer:
    """It is timed on bytes, its fastest route. That rounds and clips between passes, so the check is on floats."""
    image = pyvips.Image.new_from_array(pixels)

    def exact() -> Pixels:
        return np.asarray(operation(image.cast("float"), True).numpy().clip(0, 255))

    return Peer("libvips", lambda: operation(image, False).copy_memory(), exact)


def gaussian(pixels: Pixels, sigma: float) -> list[Peer]:
    side = len(gaussian_taps(sigma))
    blur = partial(cv2.GaussianBlur, pixels, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)

    def theirs(image: Any, is_exact: bool) -> Any:
        return image.gaussblur(sigma, min_ampl=0.004, precision="float" if is_exact else "integer")

    return [opencv(blur), libvips(pixels, theirs)]


def reference_chain(scene: Scene, is_accurate: bool) -> list[Peer]:
    table = opencv_chain.color_table(scene.halation, scene.folder, is_rgb=True, is_accurate=is_accurate)
    run = partial(opencv_chain.run, scene.pixels("rgb8"), table)
    return [Peer("OpenCV", run, run)]


def rows(scene: Scene) -> Iterator[Row]:
    rgb = scene.pixels("rgb8")

    def row(spec: str, peers: Callable[[], list[Peer]], levels: float, margin: int = 0) -> Row:
        return Row(spec, "rgb8", steps(spec), peers, levels, margin=margin)

    def alone(call: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[], list[Peer]]:
        return lambda: [opencv(partial(call, rgb, *arguments, **options))]

    for sigma in (1, 3, 10, 50):
        yield row(f"gaussian:sigma={sigma}", partial(gaussian, rgb, sigma), 3)
    for side in (3, 5, 7, 15, 31, 101):
        yield row(f"median:radius={side // 2}", alone(cv2.medianBlur, side), 0)
    for side in (7, 101):
        yield row(f"box:radius={side // 2}", alone(cv2.blur, (side, side), borderType=cv2.BORDER_REPLICATE), 1)
        yield row(f"maximum:radius={side // 2}", alone(cv2.dilate, np.ones((side, side), np.uint8)), 0)
    size = (round(rgb.shape[1] * 0.32), round(rgb.shape[0] * 0.32))
    yield row("resize:scale=0.32,method=area", alone(cv2.resize, size, interpolation=cv2.INTER_AREA), 1)
    yield row("resize:scale=0.32", lambda: [libvips(rgb, lambda image, _: image.resize(0.32, gap=0))], 4, margin=4)
    ccoeff = partial(cv2.matchTemplate, scene.pixels("grey8"), scene.pixels("template64"), cv2.TM_CCOEFF_NORMED)
    yield Row("ccoeff, 64 px", "grey8", ["--match", scene.file("template64")], lambda: [opencv(ccoeff, "result")], 1)
    chain = steps(*REFERENCE_CHAIN)
    yield Row("the reference chain, beside 16 bits", "rgb8", chain, partial(reference_chain, scene, True), 1)
    # These peers compute something a little different: 8 bits between steps, and summed colour differences.
    yield Row("the reference chain, beside bytes", "rgb8", chain, partial(reference_chain, scene, False), None)
    bilateral = alone(cv2.bilateralFilter, 9, 3 * 0.05 * 255, 2, borderType=cv2.BORDER_REPLICATE)
    yield Row("bilateral:radius=4", "rgb8", steps("bilateral:radius=4"), bilateral, None)
