"""Checks an image, and makes of it what people and models get: upright, in sRGB, on white and with no metadata."""

import io
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from annotation import limits
from annotation.errors import BystanderError
from annotation.limits import MEGABYTE

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
PHOTOS = ("JPEG", "MPO")  # the latter is a phone's JPEG, with a depth map or a preview after it
JPEG_QUALITY = 92
TURNS = {  # by EXIF's orientation
    2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_270", 7: "TRANSVERSE",
    8: "ROTATE_90",
}  # fmt: skip
DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, IndexError, TypeError, struct.error)
NO_IMAGE = "is not a JPEG, PNG, WebP or GIF image. Save it as one of those."
TOO_MANY_PIXELS = f"is over the limit of {limits.IMAGE_FILE_PIXELS / 1e6:g} million pixels."


@dataclass(frozen=True)
class CleanImage:
    digest: str  # of the file that it was made from
    media_type: str
    size: int  # in bytes
    read: Callable[[], bytes]
    is_scaled_down: bool = False


def require_file_size(size: int) -> None:
    if size > limits.IMAGE_FILE_BYTES:
        raise BystanderError(f"is over the limit of {limits.IMAGE_FILE_BYTES / MEGABYTE:g} MB.")


def clean_image(file: bytes) -> CleanImage:
    """The image as a JPEG or a PNG, which every model's server takes. An error goes on from the file's name."""
    from PIL import Image, UnidentifiedImageError  # here, so that a web worker loads Pillow only for an upload

    require_file_size(len(file))
    try:
        with Image.open(io.BytesIO(file), formats=FORMATS) as original:
            require_usable(original)
            is_photo = original.format in PHOTOS or (original.format == "WEBP" and b"VP8L" not in file)
            upright = in_plain_colours(turned_upright(original))
    except UnidentifiedImageError:
        raise BystanderError(NO_IMAGE) from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise BystanderError(TOO_MANY_PIXELS) from None
    except DECODING_ERRORS:
        raise BystanderError("is damaged or incomplete.") from None
    fitted = scaled_to_fit(upright)
    content = encoded(fitted, is_photo=is_photo)
    if len(content) > limits.IMAGE_BYTES:
        raise BystanderError(
            f"takes {len(content) / MEGABYTE:.1f} MB once it is cleaned, over the limit of "
            f"{limits.IMAGE_BYTES / MEGABYTE:g} MB. Make it smaller, or save a photograph as a JPEG."
        )
    media_type = "image/jpeg" if is_photo else "image/png"
    return CleanImage(sha256(file).hexdigest(), media_type, len(content), lambda: content, fitted is not upright)


def require_usable(image: "Image") -> None:
    """Goes by the header, before any pixel is unpacked."""
    if image.width * image.height > limits.IMAGE_FILE_PIXELS:
        raise BystanderError(TOO_MANY_PIXELS)
    if image.format not in PHOTOS and getattr(image, "is_animated", False):
        raise BystanderError("is animated, and a model would see only its first frame. Save that frame as a PNG.")


def turned_upright(image: "Image") -> "Image":
    """A loaded copy. `ImageOps.exif_transpose` also writes the metadata again, which fails on some cameras' files."""
    from PIL import ExifTags, Image

    turn = TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image.transpose(Image.Transpose[turn]) if turn else image.copy()


def in_plain_colours(image: "Image") -> "Image":
    """The image as a browser shows it on white. Models differ in what they make of transparency and profiles."""
    from PIL import Image

    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip to white
        image = image.point(lambda level: level / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        image = in_srgb(image, profile)
    return image.convert("RGB") if image.mode == "CMYK" else image


def in_srgb(image: "Image", profile: bytes) -> "Image":
    from PIL import ImageCms

    try:
        converted = ImageCms.profileToProfile(
            image, ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:  # a browser, too, passes over a profile that does not fit
        return image
    return converted or image


def scaled_to_fit(image: "Image") -> "Image":
    from PIL import Image

    scale = min(math.sqrt(limits.IMAGE_PIXELS / (image.width * image.height)), limits.IMAGE_SIDE / max(image.size))
    if scale >= 1:
        return image
    width, height = (max(1, math.floor(side * scale)) for side in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS)


def encoded(image: "Image", *, is_photo: bool) -> bytes:
    image.info = {}  # Pillow would write some of it again, such as a comment
    file = io.BytesIO()
    if is_photo:
        image.save(file, "JPEG", quality=JPEG_QUALITY, subsampling="4:4:4")
    else:
        image.save(file, "PNG")
    return file.getvalue()
