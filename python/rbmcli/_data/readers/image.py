"""Image files that Pillow reads, upright and grey. Each page or frame is a row."""

import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from rbmcli._data.block import Block, from_array
from rbmcli._data.grey import luminance
from rbmcli._system.errors import RbmError

EXTENSIONS = frozenset(
    {
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".jp2",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pgm",
        ".png",
        ".pnm",
        ".ppm",
        ".tga",
        ".tif",
        ".tiff",
        ".webp",
    }
)

# Pillow has these at hand; loading its other plugins takes as long as reading hundreds of images.
_COMMON = ("PNG", "JPEG", "BMP", "GIF", "PPM")
# Pillow would hand these to another program, or knows them but cannot decode them.
_REFUSED = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
# Their further frames are previews or layers of the first.
_SINGLE_PICTURE = {"MPO", "PSD"}
_BITS_PER_SAMPLE = 258


def read(stream: BinaryIO, name: str) -> Iterator[Block] | None:
    try:
        # Pillow warns of oddities in metadata that do not touch the pixels.
        with warnings.catch_warnings(action="ignore"):
            image = _identify(stream)
            return None if image is None else iter(list(_pages(image, name)))
    except (MemoryError, RbmError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        raise RbmError(f"{name}: cannot read the image: {str(error).rstrip('.')}.") from error


def _identify(stream: BinaryIO) -> Image.Image | None:
    try:
        return Image.open(stream, formats=_COMMON)
    except UnidentifiedImageError:
        Image.init()
    try:
        return Image.open(stream, formats=[known for known in Image.ID if known not in _REFUSED])
    except UnidentifiedImageError:
        return None


def _pages(image: Image.Image, name: str) -> Iterator[Block]:
    pages = 1 if image.format in _SINGLE_PICTURE else getattr(image, "n_frames", 1)
    if pages == 1:
        yield _page(image, name)
        return
    for page in range(pages):
        image.seek(page)
        yield _page(image, f"{name}:{page + 1}")


def _page(image: Image.Image, name: str) -> Block:
    bits = getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, (16,))[0]
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    # Pillow brings a PGM of over 8 bits to 16, but calls the result 32-bit.
    sixteen_bit = image.mode.startswith("I;16") or (image.format, image.mode) == ("PPM", "I")
    if image.mode in ("I", "F") and not sixteen_bit:
        return from_array(name, np.asarray(image)[None], (name,))
    if sixteen_bit:
        # Not through convert(), which clips at 255.
        white = 2**bits - 1
        values = np.asarray(image)
        values = np.where(values == image.info.get("transparency", -1), white, values)
        return Block(name, values[None], (0, white), (name,))
    if image.has_transparency_data:
        values = luminance(np.asarray(image.convert("RGBA")), 255)
    elif image.mode in ("1", "L"):
        values = np.asarray(image if image.mode == "L" else image.convert("L"))
    else:
        values = luminance(np.asarray(image.convert("RGB")), 255)
    return Block(name, values[None], (0, 255), (name,))
