import io
import unicodedata
import zipfile
from hashlib import sha256

import pytest

from annotation.errors import BystanderError
from annotation.items.images.sources import ImageFolder
from annotation.items.images.zips import ZippedImages, read_zip
from tests.support.every_kind import picture, zipped

RED, BLUE = picture("red"), picture("blue")
DECOMPOSED = unicodedata.normalize("NFD", "café.png")  # as macOS spells it


def is_made_from(image, file):
    return image.digest == sha256(file).hexdigest()


def images_in(content):
    return read_zip(io.BytesIO(content), "images.zip")


def with_raw_name(name):
    """A zip whose one name has these bytes, and no flag that says how to read them."""
    stand_in = "x" * len(name)
    return zipped({stand_in: RED}).replace(stand_in.encode(), name)


@pytest.mark.parametrize(
    ("on_disk", "named"),
    [("a/cat.png", "a\\cat.png"), ("cat.png", "./cat.png"), ("A/Cat.PNG", "a/cat.png"), (DECOMPOSED, "café.png")],
)
def test_a_folder_is_read_as_macos_and_windows_would(tmp_path, on_disk, named):
    (tmp_path / on_disk).parent.mkdir(exist_ok=True)
    (tmp_path / on_disk).write_bytes(RED)

    assert is_made_from(ImageFolder(tmp_path).find(named), RED)


def test_a_link_does_not_lead_out_of_the_folder(tmp_path):
    (tmp_path / "private.png").write_bytes(RED)
    (folder := tmp_path / "study").mkdir()
    (folder / "cat.png").symlink_to(tmp_path / "private.png")
    (folder / "up").symlink_to(tmp_path)

    for name in ("cat.png", "up/private.png"):
        with pytest.raises(BystanderError, match="outside the items' folder"):
            ImageFolder(folder).find(name)


@pytest.mark.parametrize(
    ("raw", "named"),
    [
        (DECOMPOSED.encode(), "café.png"),
        ("Bilder\\Größe.png".encode("cp850"), "Bilder/Größe.png"),
        ("кот.png".encode("cp866"), "кот.png"),
        ("表.png".encode("cp932"), "表.png"),  # its second byte is a backslash
        (b"Holiday photos/CAT.PNG", "cat.png"),
        (b"cat.png", "images/cat.png"),
    ],
)
def test_a_zips_names_are_read_as_macos_and_windows_write_them(raw, named):
    assert is_made_from(images_in(with_raw_name(raw)).find(named), RED)


def test_what_a_system_adds_is_passed_over_and_another_file_matters_only_if_it_is_named():
    litter = {"__MACOSX/p/._cat.png": b"x", "p/._cat.png": b"x", "p/.DS_Store": b"x", "p/Thumbs.db": b"x", "p/": b""}
    images = images_in(zipped(litter | {"p/cat.png": RED, "p/notes.txt": b"x"}))

    assert (len(images.entries), images.count, images.find("dog.png")) == (2, 1, None)
    with pytest.raises(BystanderError, match="is not a JPEG"):
        images.find("notes.txt")


def test_files_of_one_name_are_told_apart_by_their_folders_and_never_guessed(tmp_path):
    images_in(zipped({"all/a/cat.png": RED, "all/b/cat.png": BLUE})).save(tmp_path / "kept")
    images = ZippedImages.load(tmp_path / "kept")

    assert is_made_from(images.find("a/cat.png"), RED)
    assert is_made_from(images.find("b/cat.png"), BLUE)
    assert images.find("c/cat.png") is None
    with pytest.raises(BystanderError, match=r"could be 'all/a/cat\.png' or 'all/b/cat\.png'"):
        images.find("cat.png")


def test_one_file_of_a_zip_never_stands_for_two_that_the_items_name():
    images = images_in(zipped({"cat.png": RED}))
    images.find("before/cat.png")

    with pytest.raises(BystanderError, match="the same file of the zip as 'before/cat"):
        images.find("after/cat.png")


def test_no_name_in_a_zip_reaches_the_disk(tmp_path):
    images_in(zipped({"../escaped.png": RED, "/absolute.png": BLUE})).save(tmp_path / "inner" / "kept")

    assert sorted(path.name for path in tmp_path.rglob("*")) == ["0", "1", "index.json", "inner", "kept"]


def patched(content, offset, value):
    """A zip with some bytes of its first entry in the directory replaced."""
    start = content.index(b"PK\x01\x02") + offset
    return content[:start] + value + content[start + len(value) :]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: RED, "is not a zip file"),
        (lambda: zipped({"cat.png": RED})[:-30], "is not a zip file, or it is damaged"),
        (lambda: zipped({}), "holds no image"),
        (lambda: zipped({"cat.heic": b"x"}), "'cat.heic' is not a JPEG"),
        (lambda: zipped({"cat.png": RED}, zipfile.ZIP_BZIP2), "with Deflate"),
        (lambda: patched(zipped({"cat.png": RED}), 8, b"\x01"), "has a password"),
        (lambda: patched(zipped({"cat.png": RED}), 24, (10**9).to_bytes(4, "little")), "500 MB, unpacked"),
        (lambda: zipped({"cat.png": bytes(21_000_000)}), "over the limit of 20 MB"),
        (lambda: patched(zipped({"cat.png": bytes(21_000_000)}), 24, (9).to_bytes(4, "little")), "damaged"),
    ],
    ids=range(9),
)
def test_a_zip_that_cannot_be_used_is_refused_with_its_cause(make, cause):
    with pytest.raises(BystanderError, match=f"^images.zip .*{cause}"):
        images_in(make())
