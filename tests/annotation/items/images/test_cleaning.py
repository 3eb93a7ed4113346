import io
import struct
import zlib
from random import Random

import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from annotation.errors import BystanderError
from annotation.items.images.cleaning import clean_image
from tests.support.every_kind import picture

SECRET = "Taken at 12 Mill Lane"


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def cleaned(file):
    return Image.open(io.BytesIO(clean_image(file).read()))


def exif(orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation], tags[ExifTags.Base.Artist] = orientation, SECRET
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = SECRET.encode()
    return tags


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_a_photo_that_was_taken_sideways_is_turned_upright(format):
    image = Image.new("RGB", (80, 40), "white")
    image.paste("black", (0, 0, 40, 40))

    upright = cleaned(saved(image, format, exif=exif(orientation=6))).convert("L")

    assert upright.size == (40, 80)
    assert upright.getpixel((20, 10)) < 20 < 235 < upright.getpixel((20, 70))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_applied_as_pillow_applies_it(orientation):
    file = saved(Image.frombytes("L", (3, 2), bytes(range(6))), "PNG", exif=exif(orientation))

    assert cleaned(file).tobytes() == ImageOps.exif_transpose(Image.open(io.BytesIO(file))).tobytes()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF"])
def test_no_metadata_and_nothing_after_the_image_is_left(format):
    (texts := PngImagePlugin.PngInfo()).add_text("Comment", SECRET)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    metadata = {"exif": exif(), "comment": SECRET, "xmp": SECRET.encode(), "pnginfo": texts, "icc_profile": profile}
    file = picture(format=format, **metadata)
    assert SECRET.encode() in file

    content = clean_image(file + SECRET.encode()).read()

    assert SECRET.encode() not in content
    assert [key for key in Image.open(io.BytesIO(content)).info if not key.startswith("jfif")] == []


@pytest.mark.parametrize(
    ("file", "media_type"),
    [
        (picture(format="JPEG"), "image/jpeg"),
        (picture(format="MPO", save_all=True, append_images=[Image.new("RGB", (9, 9))]), "image/jpeg"),
        (picture(format="WEBP"), "image/jpeg"),
        (picture(format="WEBP", lossless=True), "image/png"),
        (picture(format="WEBP", lossless=True, icc_profile=b"x" * 500), "image/png"),
        (picture(format="GIF"), "image/png"),
    ],
    ids=["jpeg", "a phone's jpeg", "webp", "lossless webp", "lossless webp with a profile", "gif"],
)
def test_every_format_becomes_one_of_the_two_that_all_servers_take(file, media_type):
    assert (clean_image(file).media_type, cleaned(file).get_format_mimetype()) == (media_type, media_type)


def test_a_png_keeps_every_pixel():
    image = Image.frombytes("RGB", (30, 20), Random(0).randbytes(1_800))

    assert cleaned(saved(image, "PNG")).tobytes() == image.tobytes()


@pytest.mark.parametrize(
    ("image", "format", "colour"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 255)), "PNG", (0, 0, 0)),
        (Image.new("I;16", (8, 8), 128 * 257), "PNG", (128, 128, 128)),
        (Image.new("1", (8, 8), 1), "PNG", (255, 255, 255)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
    ],
    ids=lambda value: getattr(value, "mode", ""),
)
def test_it_has_the_colours_that_a_browser_shows_on_white(image, format, colour):
    assert cleaned(saved(image, format)).convert("RGB").getpixel((4, 4)) == pytest.approx(colour, abs=1)


@pytest.mark.parametrize(("size", "fitted"), [((4_032, 3_024), (2_366, 1_774)), ((100, 16_000), (50, 8_000))])
def test_a_large_image_is_scaled_down_in_proportion(size, fitted):
    assert cleaned(picture(size=size, format="JPEG")).size == fitted


def claiming_size(width, height):
    """A tiny PNG whose header claims that many pixels."""
    file = picture()
    header = b"IHDR" + struct.pack(">II", width, height) + file[24:29]
    return file[:12] + header + struct.pack(">I", zlib.crc32(header)) + file[33:]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "is not a JPEG"),
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>', "is not a JPEG"),
        (lambda: picture(format="TIFF"), "is not a JPEG"),
        (lambda: picture()[:-100], "is damaged or incomplete"),
        (lambda: picture(format="JPEG")[:-300], "is damaged or incomplete"),
        (lambda: picture(format="GIF", save_all=True, append_images=[Image.new("RGB", (9, 9))]), "is animated"),
        (lambda: claiming_size(8_000, 8_000), "over the limit of 50 million pixels"),
        (lambda: claiming_size(100_000, 100_000), "over the limit of 50 million pixels"),
        (lambda: picture() + bytes(20_000_000), "over the limit of 20 MB"),
        (lambda: saved(Image.frombytes("RGB", (1_200, 1_200), Random(0).randbytes(4_320_000)), "PNG"), "3.75 MB"),
    ],
    ids=range(10),
)
def test_what_cannot_be_used_is_refused_with_its_cause(make, cause):
    with pytest.raises(BystanderError, match=cause):
        clean_image(make())


@pytest.mark.filterwarnings("ignore")  # Pillow's, on damaged metadata
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF"])
def test_a_damaged_file_is_cleaned_or_refused_but_never_a_crash(format):
    rng, outcomes = Random(0), set()
    for _ in range(150):
        file = bytearray(picture(size=(16, 16), format=format, exif=exif(orientation=6)))
        for _ in range(2):
            file[rng.randrange(len(file))] = rng.choice([0, 1, 7, 13, 255])
        try:
            outcomes.add(bool(clean_image(bytes(file)).read()))
        except BystanderError:
            outcomes.add(False)

    assert False in outcomes
