"""Images as files."""

import io
from typing import Any

from numpy.typing import NDArray
from PIL import Image


def png_bytes(pixels: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()
