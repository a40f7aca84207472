"""A bag's pictures, for the page."""

import base64
import io

from PIL import Image

_MOST_PIXELS, _SHOWN_PIXELS = 25_000_000, 1400


def data_url(photo: bytes) -> str:
    """Encoded anew, so that nothing but pixels reaches the page. Empty if it cannot be shown."""
    try:
        with Image.open(io.BytesIO(photo), formats=("PNG", "JPEG")) as image:
            if image.width * image.height > _MOST_PIXELS:
                return ""
            image.thumbnail((_SHOWN_PIXELS, _SHOWN_PIXELS))
            image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return ""
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
