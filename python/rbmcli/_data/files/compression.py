"""gzip, bzip2 and xz, around any format."""

import bz2
import gzip
import lzma
import re
from typing import BinaryIO, cast

from rbmcli._data.files.content import Content

SUFFIXES = (".gz", ".bz2", ".xz")


def decompressed(content: Content) -> Content:
    """The content within any layers of compression."""
    packed = cast(BinaryIO, content)
    stream: gzip.GzipFile | bz2.BZ2File | lzma.LZMAFile
    if content.head.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=packed, mode="rb")
    elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", content.head):
        stream = bz2.BZ2File(packed)
    elif content.head.startswith(b"\xfd7zXZ\x00"):
        stream = lzma.LZMAFile(packed)  # noqa: SIM115
    else:
        return content
    return decompressed(Content(content.name, stream.read1, None, content, content.label))
