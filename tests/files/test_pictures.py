import csv
import io
import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image, ImageDraw

from semory.attractor.perception import versions
from semory.core.errors import InputError, LimitError, Notice
from semory.files.picture_folders import BUNDLED, bundled_pictures, read_folder
from semory.files.picture_formats import decode
from semory.files.pictures import read_picture


def drawing(mode="L", ground=255, ink=0, size=(200, 120), at=20):
    image = Image.new(mode, size, ground)
    ImageDraw.Draw(image).polygon([(at, at), (at + 150, at + 10), (at + 30, at + 80)], fill=ink)
    return image


def saved(image, kind="PNG", **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def distance(one, other):
    return np.abs(read_picture(one).astype(int) - read_picture(other)).mean()


@pytest.fixture
def folder(tmp_path):
    for concept in ("animals/deer", "animals/frog", "clothing/hat"):
        shutil.copytree(BUNDLED / concept, tmp_path / concept)
    return tmp_path


def test_the_bundled_pictures_are_credited_and_fit_as_they_are():
    paths, material = bundled_pictures(), read_folder()
    with (BUNDLED / "credits.csv").open(encoding="utf-8") as file:
        assert {row["file"] for row in csv.DictReader(file) if row["licence"]} == set(paths)
    originals = np.array([np.asarray(decode(path)) for path in paths.values()])
    assert np.abs(material.data.astype(int) - originals).max() <= 5
    assert versions(material.data).shape == (560, 2_500)


def test_the_drawing_comes_within_one_pixel_of_the_border():
    for image in (drawing(), drawing(ground=200), drawing().resize((20, 12), 0)):
        grid = read_picture(image)
        assert np.flatnonzero((grid != grid[0, 0]).any(axis=0))[[0, -1]].tolist() == [1, 48]
    assert distance(drawing(), drawing(size=(900, 700), at=300)) == 0


@pytest.mark.parametrize(
    "content",
    [
        saved(drawing("RGBA", (0, 0, 0, 0), (0, 0, 0, 255))),
        saved(drawing("LA", (0, 0), (0, 255))),
        saved(drawing("L", 7), transparency=7),
        saved(drawing("L", 9).convert("P"), "GIF", transparency=9, optimize=False),
        saved(drawing("I;16", 65_535)),
        saved(drawing("F", 1.0, 0.0), "TIFF"),
        saved(drawing().convert("CMYK"), "TIFF"),
        saved(drawing("1", 1), "BMP"),
        saved(drawing(), "WEBP", lossless=True),
        np.asarray(drawing()) / 255,
    ],
    ids=range(10),
)
def test_every_form_is_the_drawing_on_white(content):
    assert distance(content, drawing()) == 0


def test_sixteen_bits_are_scaled():
    content = saved(Image.fromarray(np.array([[0, 16_384, 32_768, 65_535]], np.uint16)))
    assert np.asarray(decode(content))[0] / 255 == pytest.approx([0, 0.25, 0.5, 1], abs=0.005)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG", "WEBP"])
def test_a_phone_picture_is_turned_upright(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = saved(drawing().transpose(Image.Transpose.ROTATE_90), kind, exif=exif)
    assert distance(turned, drawing()) < 2


def test_clutter_is_passed_over(folder):
    clean = read_folder(folder).fingerprint()
    for name in (
        ".DS_Store",
        "animals/deer/Thumbs.db",
        "__MACOSX/a/b/c.png",
        "notes.txt",
        "animals/deer/._x.png",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"junk")
    assert read_folder(folder).fingerprint() == clean
    (folder / "clothing/sock").mkdir()
    with pytest.warns(Notice, match="sock holds no pictures"):
        read_folder(folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("animals/deer/cut.png", saved(drawing())[:200]),
        ("animals/deer/IMG.HEIC", b"?"),
        ("animals/loose.png", saved(drawing())),
    ],
    ids=["truncated", "unreadable", "astray"],
)
def test_a_picture_that_cannot_be_used_is_named(folder, name, content):
    (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=name.split("/")[-1]):
        read_folder(folder)


def test_names_and_levels(tmp_path):
    for concept in (
        "living/animals/bat",
        "made/sport/bat",
        unicodedata.normalize("NFD", "made/food/café"),
    ):
        (tmp_path / concept).mkdir(parents=True)
        drawing().save(tmp_path / concept / "one.JPG")
    hierarchy = read_folder(tmp_path).hierarchy
    assert hierarchy.concepts == ("living/animals/bat", "café", "made/sport/bat")
    assert hierarchy.levels == (("animals", "food", "sport"), ("living", "made", "made"))


def test_a_vast_picture_is_refused_before_it_is_unpacked():
    with pytest.raises(LimitError, match="80,000,000"):
        read_picture(saved(Image.new("1", (9_200, 9_200))))
