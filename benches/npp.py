"""Calls NVIDIA's NPP on CuPy arrays. Only the benchmark loads it."""

import ctypes
from functools import cache
from typing import Any

import cupy as cp
import numpy as np
from scene import Pixels

REPLICATE = 2
VERTICAL_AXIS = 1
NEAREST, LINEAR, SUPER, LANCZOS = 1, 2, 8, 16
LIBRARIES = ["nppc", "nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppisu"]


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class Box(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("x", "y", "width", "height")]


class Context(ctypes.Structure):
    _fields_ = [
        ("stream", ctypes.c_void_p),
        *[(name, ctypes.c_int) for name in ("device", "multiprocessors", "multiprocessor_threads", "block_threads")],
        ("shared_bytes", ctypes.c_size_t),
        *[(name, ctypes.c_int) for name in ("major", "minor", "flags", "reserved")],
    ]


@cache
def context() -> Context:
    facts = cp.cuda.runtime.getDeviceProperties(0)
    names = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock major minor"
    return Context(None, 0, *[facts[name] for name in names.split()], 0, 0)


@cache
def function(name: str) -> Any:
    libraries = [ctypes.CDLL(f"/usr/local/cuda/lib64/lib{library}.so") for library in LIBRARIES]
    return next(getattr(library, name) for library in libraries if hasattr(library, name))


class Image:
    """Pixels on the device, in aligned rows. RGB gains an opaque fourth channel, which is NPP's fastest layout."""

    def __init__(self, width: int, height: int, channels: int, dtype: Any) -> None:
        self.storage = cp.zeros((height, -(-width // 512) * 512, channels), dtype)
        self.array = self.storage[:, :width]
        self.size, self.box = Pair(width, height), Box(0, 0, width, height)
        self.kind = {"uint8": "8u", "uint16": "16u", "float32": "32f"}[np.dtype(dtype).name] + f"_C{channels}R"

    @staticmethod
    def of(pixels: Pixels) -> "Image":
        image = Image(pixels.shape[1], pixels.shape[0], 4 if pixels.ndim == 3 else 1, pixels.dtype)
        image.array[...] = 1 if pixels.dtype == np.float32 else np.iinfo(pixels.dtype).max
        image.array[..., :3] = cp.asarray(np.atleast_3d(pixels))
        return image

    def like(self, width: int | None = None, height: int | None = None, dtype: Any = None) -> "Image":
        return Image(width or self.size.x, height or self.size.y, self.array.shape[2], dtype or self.array.dtype)

    def pixels(self) -> Pixels:
        return np.asarray(self.array[..., :3].get())


def pointers(arrays: list[Any]) -> Any:
    addresses = [array.data.ptr if isinstance(array, cp.ndarray) else array.ctypes.data for array in arrays]
    return (ctypes.c_void_p * len(arrays))(*addresses)


def prepare(name: str, *arguments: Any) -> Any:
    """A call of nppi`name` that can be repeated. An image stands for its pointer and its step."""
    words: list[Any] = []
    for argument in arguments:
        if isinstance(argument, Image):
            words += [ctypes.c_void_p(argument.storage.data.ptr), argument.storage.strides[0]]
        elif isinstance(argument, cp.ndarray):
            words.append(ctypes.c_void_p(argument.data.ptr))
        else:
            words.append(ctypes.c_float(argument) if isinstance(argument, float) else argument)
    words += [context()] if name.endswith("_Ctx") else []
    entry = function(f"nppi{name}")

    def call(_keep_alive: object = arguments) -> None:
        if (status := entry(*words)) < 0:
            raise RuntimeError(f"nppi{name} failed with {status}")

    return call


def scratch(name: str, *arguments: Any) -> Any:
    """A buffer of the size that nppi`name` asks for."""
    size = ctypes.c_size_t(0)
    prepare(name, *arguments, ctypes.byref(size))()
    return cp.zeros(size.value + 256, cp.uint8)
