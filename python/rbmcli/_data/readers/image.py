"""Image files, upright and grey. Each page or frame is a row."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from rbmcli._data import limits
from rbmcli._data.block import Block
from rbmcli._data.files.content import KNOWN_FORMATS, Content, NotData
from rbmcli._data.readers import scientific_image
from rbmcli._data.readers.scientific_image import BITS_PER_SAMPLE, Page
from rbmcli._data.reading import Reading
from rbmcli._system.errors import RbmError

# Pillow has these at hand; loading its other plugins takes as long as reading hundreds of images.
_COMMON = ("PNG", "JPEG", "BMP", "GIF", "PPM")
# Pillow would hand these to another program, or knows them but cannot decode them.
_REFUSED = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
# Their further frames are previews or layers of the first.
_SINGLE_PICTURE = {"MPO", "PSD"}

# Formats that start as text. A table whose rows are named P1, P2, ... is none of them.
_STARTS_AS_TEXT = re.compile(
    rb"P[1-6fF](\s|#[^\r\n]*[\r\n])+[1-9]\d*(\s|#[^\r\n]*[\r\n])+[1-9]\d*\s"
    rb"(?![\d\s]*[\r\n]P\d+[ \t])"
    rb"|GIF8[79]a|/\* XPM \*/|\s*#define \S+_width|SIMPLE  =|Image type: "
)
_END_MARKS = {"PNG": b"IEND\xaeB`\x82", "JPEG": b"\xff\xd9"}


def recognises_as_text(head: bytes) -> bool:
    return _STARTS_AS_TEXT.match(head) is not None


def read(content: Content, _reading: Reading) -> Iterator[Block]:
    with _naming_failures(content):
        pages, total = _open(content)
    for number in count(1):
        with _naming_failures(content):
            page = next(pages, None)
        if page is None:
            break
        label = content.label if total == 1 else f"{content.label}:{number}"
        yield Block.of_pictures(page[0][None], [label], page[1], content.name)
    content.finish()


@contextmanager
def _naming_failures(content: Content) -> Iterator[None]:
    try:
        # Pillow warns of oddities in metadata that do not touch the pixels.
        with warnings.catch_warnings(action="ignore"):
            yield
    except (MemoryError, RbmError):
        raise
    except Image.DecompressionBombError as error:
        raise RbmError(
            f"{content.name}: has over {limits.IMAGE_PIXELS:,} pixels, which is the limit."
        ) from error
    except Exception as error:  # the decoders raise many kinds
        reason = str(error).rstrip(".") or type(error).__name__
        raise RbmError(f"{content.name}: cannot read the image: {reason}.") from error


def _open(content: Content) -> tuple[Iterator[Page], int]:
    image = _identify(content)
    if image is None or (image.format == "TIFF" and scientific_image.is_beyond_pillow(image)):
        if (opened := scientific_image.open_pages(content)) is None:
            raise NotData(f"{content.name}: is damaged, or is not {KNOWN_FORMATS}.")
        return opened
    end = _END_MARKS.get(image.format or "")
    if end and content.is_pipe and end + content.head[:10] in content.seekable().read(1 << 26):
        raise RbmError(f"{content.name}: holds images joined end to end. Send them by `tar c`.")
    total = 1 if image.format in _SINGLE_PICTURE else getattr(image, "n_frames", 1)
    return (_page(image, number if total > 1 else None) for number in range(total)), total


def _identify(content: Content) -> Image.Image | None:
    try:
        return Image.open(content.seekable(), formats=_COMMON)
    except UnidentifiedImageError:
        Image.init()
    try:
        others = [known for known in Image.ID if known not in _REFUSED]
        return Image.open(content.seekable(), formats=others)
    except UnidentifiedImageError:
        return None


def _page(image: Image.Image, number: int | None) -> Page:
    if number is not None:
        image.seek(number)
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise Image.DecompressionBombError
    bits = getattr(image, "tag_v2", {}).get(BITS_PER_SAMPLE, (16,))[0]
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    # Pillow brings a PGM of over 8 bits to 16, but calls the result 32-bit.
    sixteen_bit = image.mode.startswith("I;16") or (image.format, image.mode) == ("PPM", "I")
    if image.mode in ("I", "F") and not sixteen_bit:
        return np.asarray(image), None
    if sixteen_bit:
        # Not through convert(), which clips at 255.
        white = 2**bits - 1
        values = np.asarray(image)
        return np.where(values == image.info.get("transparency", -1), white, values), white
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode)), 255
