import csv
import io
import shutil
import sys
import unicodedata

import numpy as np
import pytest
from PIL import Image, ImageDraw

import semory
from semory.attractor.perception import versions
from semory.core.errors import InputError, LimitError, Notice
from semory.files.pictures.folders import BUNDLED, bundled_pictures, read_folder
from semory.files.pictures.formats import decode
from semory.files.pictures.grids import read_in_colour, read_picture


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
    for image in (drawing(), drawing().resize((20, 12), 0)):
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
        saved(drawing("I;16", 4_095), "TIFF"),
        saved(drawing("RGBA", (0, 0, 0, 0), (255, 255, 255, 255))),
        saved(drawing("F", 1.0, 0.0), "TIFF"),
        saved(drawing().convert("CMYK"), "TIFF"),
        saved(drawing("1", 1), "BMP"),
        saved(drawing(), "WEBP", lossless=True),
        np.asarray(drawing()) / 255,
    ],
    ids=range(12),
)
def test_every_form_is_the_drawing_on_white(content):
    assert distance(content, drawing()) == 0


def photographed(image, shade, grain=4, tint=(1, 0.96, 0.85)):
    """The picture small on a large sheet, under uneven light."""
    sheet = Image.new("L", (500, 640), 255)
    sheet.paste(image, (130, 300))
    y, x = np.mgrid[0:1:640j, 0:1:500j]
    lit = (np.asarray(sheet) * shade(x, y))[..., None] * tint
    lit += np.random.default_rng(0).normal(0, grain, lit.shape)
    return saved(Image.fromarray(lit.clip(0, 255).astype(np.uint8)), "JPEG", quality=85)


SHADES = {
    "grey": lambda x, y: 0.7 + 0 * x,
    "dim": lambda x, y: 0.4 - 0.1 * y,
    "slope": lambda x, y: 0.95 - 0.3 * y - 0.1 * x,
    "vignette": lambda x, y: 0.9 - 0.6 * ((x - 0.4) ** 2 + (y - 0.5) ** 2),
    "shadow": lambda x, y: 0.75 + 0.12 * np.tanh(8 * (x + y - 1.3)),
    "glare": lambda x, y: np.minimum(1.2 - 0.5 * y, 1),
}


@pytest.mark.parametrize("shade", SHADES)
def test_shaded_paper_is_made_white(shade):
    clean = drawing(ink=90)
    assert distance(photographed(clean, SHADES[shade]), clean) < 4
    corner = np.asarray(read_in_colour(photographed(clean, SHADES[shade])))[:10, :10]
    assert (corner == 255).all()


def test_a_photograph_keeps_its_ground_and_its_colours():
    for ground, thing in (
        ((40, 60, 150), (200, 30, 30)),
        ((90, 200, 240), (20, 20, 20)),
        ((150, 150, 150), (250, 250, 250)),
    ):
        photograph = drawing("RGB", ground, thing)
        assert read_in_colour(photograph).tobytes() == photograph.tobytes()


def test_a_thin_pen_line_stays_dark():
    page = Image.new("L", (1_200, 900), 255)
    ImageDraw.Draw(page).ellipse((100, 100, 1_100, 800), outline=0, width=2)
    grid = read_picture(page)
    assert grid[:, 25].min() < 100
    assert grid[25, 25] == 255


@pytest.mark.parametrize(
    "page",
    [
        Image.new("RGBA", (300, 200)),
        Image.new("L", (300, 200), 255),
        Image.new("RGB", (30, 20)),
        *(photographed(Image.new("L", (1, 1), 255), shade) for shade in SHADES.values()),
    ],
    ids=range(3 + len(SHADES)),
)
def test_a_blank_page_is_an_error(page):
    for read in (read_picture, read_in_colour):
        with pytest.raises(InputError, match="is blank"):
            read(page)


def test_without_its_reader_heic_gets_advice(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)
    with pytest.raises(InputError, match="pip install pi-heif"):
        read_picture(b"\0\0\0\x18ftypheic" + bytes(40))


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


def fill(root, *folders):
    for number, name in enumerate(folders):
        (root / name).mkdir(parents=True)
        source = "animals/frog" if "frog" in name else "clothing/hat"
        for path in sorted((BUNDLED / source).iterdir())[number % 2 :: 2]:
            shutil.copy(path, root / name)
    return root


def test_concepts_need_no_categories(tmp_path):
    root = fill(tmp_path, "frog", "train")
    with pytest.warns(Notice, match="no folders of categories"):
        assert semory.Source(root).read().hierarchy.concepts == ("frog", "train")
    kinds = {"concept": ["train", "frog"], "category": ["vehicle", "animal"]}
    assert semory.Source(root, categories=kinds).read().hierarchy.levels == (("animal", "vehicle"),)


@pytest.mark.parametrize("names", [("train", "val"), ("Training", "Test"), ("a_train", "a_test")])
def test_a_split_is_no_level_of_concepts(tmp_path, names):
    material = read_folder(fill(tmp_path, *(f"{s}/{c}" for c in ("frog", "hat") for s in names)))
    assert material.hierarchy.concepts == ("frog", "hat")
    assert np.bincount(material.concepts).tolist() == [3, 3]
    assert np.bincount(material.unseen["held-out"].concepts).tolist() == [2, 2]


def test_what_a_split_cannot_score_is_mentioned(tmp_path):
    root = fill(tmp_path, "train/frog", "train/hat", "val/frog", "test/hat", "test/cap")
    with pytest.warns(Notice, match="leaves out .*cap"):
        assert list(read_folder(root).unseen) == ["validation", "held-out"]
    with pytest.raises(InputError, match="'extra'"):
        read_folder(fill(root, "extra/frog"))


def test_a_vast_picture_is_refused_before_it_is_unpacked():
    with pytest.raises(LimitError, match="80,000,000"):
        read_picture(saved(Image.new("1", (9_200, 9_200))))
