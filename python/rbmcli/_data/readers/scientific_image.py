"""Images that Pillow cannot read: DICOM, and TIFF of doubles, half floats or deep colour."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rbmcli._data import limits
from rbmcli._data.files.content import Content

Page = tuple[NDArray[Any], float | None]  # the pixels, and white if the file says what that is

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
BITS_PER_SAMPLE, _COMPRESSION, _PHOTOMETRIC, _ORIENTATION = 258, 259, 262, 274
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
# None, and deflate under its two numbers: tifffile needs another package for the rest.
_PLAIN_COMPRESSIONS = (1, 8, 32946)


def is_beyond_pillow(tiff: Image.Image) -> bool:
    """Pillow opens 16-bit colour, but keeps only the upper eight bits."""
    tags = getattr(tiff, "tag_v2", {})
    return bool(
        tags.get(_PHOTOMETRIC) == _RGB
        and tags.get(BITS_PER_SAMPLE, (8,))[0] == 16
        and tags.get(_COMPRESSION, 1) in _PLAIN_COMPRESSIONS
    )


def open_pages(content: Content) -> tuple[Iterator[Page], int] | None:
    """The pages and their number, or None for other content."""
    if content.head[128:132] == b"DICM":
        return _dicom(content)
    if content.head[:4] not in _TIFF:
        return None
    import tifffile

    logging.getLogger("tifffile").disabled = True
    pages = tifffile.TiffFile(content.seekable(), name="image.tif").pages
    if not len(pages):
        raise ValueError("it has no pages")
    return map(_tiff_page, pages), len(pages)


def _tiff_page(page: Any) -> Page:
    if page.imagewidth * page.imagelength > limits.IMAGE_PIXELS:
        raise Image.DecompressionBombError
    colours = 3 if page.photometric == _RGB else 1
    known = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB)
    if not known or page.samplesperpixel not in (colours, colours + 1) or page.imagedepth != 1:
        raise ValueError(f"it is not grey or RGB, with its shape of {page.shape}")
    values = page.asarray(maxworkers=1)
    if values.dtype.kind not in "biuf" or not math.prod(values.shape):
        raise ValueError(f"it holds {values.size} values of type {values.dtype}")
    if page.axes == "SYX":
        values = np.moveaxis(values, 0, 2)
    white = 2**page.bitspersample - 1 if values.dtype.kind == "u" and values.itemsize <= 2 else None
    if page.photometric == _WHITE_IS_ZERO:
        values = (white or values.max()) - values

    # EXIF's eight: from 5 on the axes are swapped, and within each four the flips go round.
    orientation = int(page.tags.valueof(_ORIENTATION, 1)) - 1
    values = values.swapaxes(0, 1) if orientation >= 4 else values
    return np.flip(values, [(), (1,), (0, 1), (0,)][orientation % 4]), white


def _dicom(content: Content) -> tuple[Iterator[Page], int]:
    from imageio.plugins._dicom import SimpleDicomReader

    # Not through imageio's plugin, which hands compressed files to other programs.
    values = SimpleDicomReader(content.seekable()).get_numpy_array()  # type: ignore[no-untyped-call]
    is_stack = values.ndim == 4 or (values.ndim == 3 and values.shape[2] != 3)
    pages = values if is_stack else values[None]
    return ((page, None) for page in pages), len(pages)
