import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from vislib import VislibError, load_image
from vislib.preprocessing import Preprocessing

CORNERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], dtype=np.uint8)
PICTURE = Image.fromarray(CORNERS.repeat(32, axis=0).repeat(48, axis=1))


def assert_is_the_picture(loaded):
    assert (loaded.mode, loaded.size) == ("RGB", PICTURE.size)
    np.testing.assert_allclose(np.array(loaded, dtype=int)[16::32, 24::48], CORNERS, atol=12)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", kind) for kind in ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "HEIF"]]
    + [("P", "PNG"), ("P", "BMP"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "WEBP")],
)
@pytest.mark.parametrize("name", ["photo.jpg", "PHOTO.JPG", "a é 猫 $1.jfif"])
def test_files_are_read_by_content_with_the_right_colours(tmp_path, mode, kind, name):
    PICTURE.convert(mode).save(tmp_path / name, format=kind)
    assert_is_the_picture(load_image(tmp_path / name))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "HEIF"])
def test_the_picture_no_longer_depends_on_its_file_or_decoder(tmp_path, kind):
    PICTURE.save(tmp_path / "photo", format=kind)
    loaded = load_image(tmp_path / "photo")
    assert type(loaded) is Image.Image
    assert_is_the_picture(loaded.convert("RGBA").convert("RGB"))


@pytest.mark.parametrize(
    ("mode", "stored", "grey"), [("L", 77, 77), ("1", 1, 255), ("LA", (9, 255), 9)]
)
def test_grey_becomes_three_equal_channels(tmp_path, mode, stored, grey):
    Image.new(mode, (3, 2), stored).save(tmp_path / "grey.png")
    assert load_image(tmp_path / "grey.png").getpixel((0, 0)) == (grey,) * 3


@pytest.mark.parametrize("ending", ["gif", "webp", "png", "tiff"])
def test_an_animation_gives_its_first_frame(tmp_path, ending):
    path = tmp_path / f"moving.{ending}"
    PICTURE.save(path, save_all=True, append_images=[ImageOps.invert(PICTURE)])
    assert_is_the_picture(load_image(path))


@pytest.mark.parametrize(
    ("ending", "dtype", "white"),
    [
        ("png", "<u2", 65535),
        ("tiff", "<u2", 65535),
        ("tiff", ">u2", 65535),
        ("tiff", "int32", 65535),
        ("tiff", "float32", 1),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(tmp_path, ending, dtype, white):
    Image.fromarray((np.array([[0, 0.2, 0.6, 1]]) * white).astype(dtype)).save(
        tmp_path / f"a.{ending}"
    )
    assert np.array(load_image(tmp_path / f"a.{ending}"))[0, :, 0].tolist() == [0, 51, 153, 255]


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
@pytest.mark.parametrize(("mode", "ending"), [("RGBA", "png"), ("LA", "png"), ("RGBA", "gif")])
def test_a_stroke_on_nothing_stays_visible(tmp_path, ink, paper, mode, ending):
    drawing = Image.new("RGBA", (9, 9), (ink, ink, ink, 0))
    drawing.paste((ink, ink, ink, 255), (4, 0, 5, 9))
    drawing.convert(mode).save(tmp_path / f"stroke.{ending}")
    loaded = load_image(tmp_path / f"stroke.{ending}")
    assert (loaded.getpixel((4, 4)), loaded.getpixel((0, 0))) == ((ink,) * 3, (paper,) * 3)


STORED_FOR_ORIENTATION = {  # from the EXIF standard: where the stored row 0 and column 0 belong
    0: lambda a: a,
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a.swapaxes(0, 1)[::-1],
    7: lambda a: a.swapaxes(0, 1)[::-1, ::-1],
    8: lambda a: a.swapaxes(0, 1)[:, ::-1],
}


@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_photos_are_turned_upright_exactly_once(tmp_path, orientation, kind):
    exif = Image.Exif()
    exif[274] = orientation
    stored = Image.fromarray(STORED_FOR_ORIENTATION[orientation](np.array(PICTURE)))
    stored.save(tmp_path / "photo", format=kind, exif=exif.tobytes())
    loaded = load_image(tmp_path / "photo")
    assert_is_the_picture(loaded)
    assert_is_the_picture(ImageOps.exif_transpose(loaded))


def test_damaged_camera_notes_do_not_lose_the_photo(tmp_path):
    for kind in ["JPEG", "PNG", "WEBP"]:
        PICTURE.save(tmp_path / "photo", format=kind, exif=b"Exif\0\0not really")
        assert_is_the_picture(load_image(tmp_path / "photo"))


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    standard = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = standard.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))
    Image.fromarray(np.array(PICTURE)[..., ::-1]).save(tmp_path / "a.png", icc_profile=swapped)
    assert_is_the_picture(load_image(tmp_path / "a.png"))
    PICTURE.save(tmp_path / "b.png", icc_profile=b"nonsense")
    assert_is_the_picture(load_image(tmp_path / "b.png"))


@pytest.mark.parametrize("content", [b"", b"<!doctype html><title>403</title>", None])
def test_what_is_not_a_picture_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "odd.jpg").write_bytes(content)
    with pytest.raises(VislibError, match=r"odd\.jpg"):
        load_image(tmp_path / "odd.jpg")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "HEIF"])
def test_a_file_cut_anywhere_is_named(tmp_path, kind):
    random, path = np.random.default_rng(0), tmp_path / "cut.jpg"
    Image.fromarray(random.integers(256, size=(64, 64, 3), dtype=np.uint8)).save(path, format=kind)
    whole = path.read_bytes()
    for share in random.uniform(0, 0.9, size=10):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(VislibError, match=r"cut\.jpg"):
            load_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_an_absurd_size_is_refused_from_the_header(tmp_path, side):
    PICTURE.save(tmp_path / "huge.png")
    content = bytearray((tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(VislibError, match=r"huge\.png.*250,000,000"):
        load_image(tmp_path / "huge.png")


def test_a_fifty_megapixel_photo_can_be_decoded_small(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (8160, 6120), "blue").save(tmp_path / "large.jpg", exif=exif)
    small = load_image(tmp_path / "large.jpg", at_least=128)
    assert small.size == (765, 1020)
    assert small.info["full_size"] == load_image(tmp_path / "large.jpg").size == (6120, 8160)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_heic_preview_stands_in_for_the_photo_only_when_it_is_large_enough(tmp_path, orientation):
    path, exif = tmp_path / "phone.heic", Image.Exif()
    exif[0x0112] = orientation
    photo = Image.linear_gradient("L").resize((1200, 900)).convert("RGB")
    photo.save(path, exif=exif.tobytes(), thumbnails=[400])
    full, quick = load_image(path), load_image(path, at_least=224)
    assert min(quick.size) >= 224 and quick.info["full_size"] == full.size
    assert np.abs(np.asarray(quick, float) - np.asarray(full.resize(quick.size))).mean() < 3
    assert load_image(path, at_least=500).size == full.size


def test_a_path_may_start_at_home_and_a_missing_one_says_where_it_looked(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    Image.new("RGB", (3, 2)).save(tmp_path / "mine.png")
    Image.new("RGB", (5, 4)).save("~draft.png")
    assert (load_image("~/mine.png").size, load_image("~draft.png").size) == ((3, 2), (5, 4))
    for path, place in [("mine.png", tmp_path / "work/mine.png"), ("~/a.png", tmp_path / "a.png")]:
        with pytest.raises(VislibError) as caught:
            load_image(path)
        assert str(caught.value) == f"{path}: No such file. Looked for {place}"


@pytest.mark.parametrize(
    ("white", "kind"), [(1.0, "f4"), (255.0, "f4"), (4095, "u2"), (1023, "u2")]
)
def test_deep_files_fill_the_range_despite_an_overshoot(tmp_path, white, kind):
    values = np.tile(np.linspace(0, white, 256), (20, 1)).astype(kind)
    if kind == "f4":
        values[5, 5] = 1.01 * white
    Image.fromarray(values).save(path := tmp_path / "deep.tif")
    np.testing.assert_allclose(np.array(load_image(path))[0, :, 0], np.arange(256), atol=1)


@pytest.mark.parametrize("kind", ["deep", "transparent", "turned"])
def test_a_pillow_picture_gives_a_model_the_pixels_of_its_file(tmp_path, kind):
    ramp, exif = np.tile(np.arange(0, 240, 4, dtype=np.uint8), (40, 1)), Image.Exif()
    picture = Image.fromarray(ramp.astype("u2") * 257 if kind == "deep" else ramp)
    if kind == "transparent":
        picture.putalpha(picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    exif[274] = 6 if kind == "turned" else 1
    picture.save(path := tmp_path / "picture.png", exif=exif)
    steps = Preprocessing.unscaled(16)
    assert steps.pixels(Image.open(path)).equal(steps.pixels(steps.open(path)))
