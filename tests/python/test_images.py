"""Views of images."""

import numpy as np
import pytest
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.filters import gabor_kernel
from viewfold.images import VIEWS, extract
from viewfold.images.__main__ import main

PIXELS = np.random.default_rng(0).integers(256, size=(4, 24, 20), dtype=np.uint8)


def test_pixel_views():
    views = extract(PIXELS, VIEWS)
    assert_allclose(views["grey"], PIXELS.reshape(4, -1) / 255, atol=1e-7)
    assert_allclose(views["flipped"], PIXELS[..., ::-1].reshape(4, -1) / 255, atol=1e-7)
    assert_allclose(views["rotated"], np.rot90(PIXELS, 1, (1, 2)).reshape(4, -1) / 255, atol=1e-7)
    assert (views["noisy"] - views["grey"]).std() == pytest.approx(0.1, rel=0.1)
    for alone, together in zip(extract(PIXELS[2:3], VIEWS, n_jobs=1), views, strict=True):
        assert_array_equal(alone[0], together[2])


def test_lbp_and_hog_ignore_brightness_and_see_orientation():
    views, dimmer = (extract(each, ["lbp", "hog"]) for each in (PIXELS // 2 * 2, PIXELS // 2 + 9))
    assert_allclose(np.asarray(views), np.asarray(dimmer), atol=0.02)
    assert_allclose((views["lbp"].reshape(4, 16, 59) ** 2).sum(axis=2), 1, atol=1e-6)
    ramp = np.tile(np.linspace(0, 1, 16), (16, 1))
    assert list(extract([ramp, ramp.T], ["hog"], grid=1)["hog"].argmax(axis=1)) == [0, 4]


def test_bif_against_direct_convolution():
    def magnitude(wavelength):
        kernel = gabor_kernel(1 / wavelength, 3 * np.pi / 8)
        return np.abs(ndimage.convolve(PIXELS[0] / 255, kernel - kernel.mean()))

    band = np.maximum(magnitude(9.1), magnitude(10.3))
    expected = band.reshape(2, 12, 2, 10).std(axis=(1, 3))
    found = extract(PIXELS[:1], ["bif"], grid=2)["bif"].reshape(4, 8, 2, 2)[3, 3]
    assert_allclose(found, expected, rtol=1e-4)


def test_one_picture_saved_in_many_ways(tmp_path):
    image = Image.fromarray(PIXELS[0])
    turned = Image.Exif()
    turned[0x0112] = 6  # shown after a quarter turn clockwise
    image.save(tmp_path / "plain.pgm")
    image.convert("RGB").save(tmp_path / "colour.BMP")
    image.convert("RGBA").save(tmp_path / "alpha.png")
    image.convert("P").save(tmp_path / "palette.gif")
    image.rotate(90, expand=True).save(tmp_path / "turned.png", exif=turned)
    for name in ("deep.png", "deep.pgm", "deep.tif"):
        Image.fromarray(PIXELS[0].astype(np.uint16) * 257).save(tmp_path / name)
    data = vf.images.load_folder(tmp_path)
    assert (len(data.views), data.labels) == (8, None)
    assert_allclose(data.views, np.tile(extract([image]), (8, 1)), atol=0.02)
    assert_allclose(data.views["grey"], np.tile(PIXELS[0].ravel() / 255, (8, 1)), atol=1e-6)


@pytest.fixture
def folder(tmp_path):
    names = ["b/10.png", "b/2.png", "=a/1.png", "=a/3.png", "b/._2.png"]
    for name, pixels in zip(names, [*PIXELS, PIXELS[0]], strict=True):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / "in" / name)
    (tmp_path / "in" / "README").write_text("")
    return tmp_path / "in"


def test_the_command_writes_what_load_reads(folder, tmp_path):
    main([str(folder), "-o", str(tmp_path / "v.npz"), "--views", "hog,grey"])
    data = vf.load(tmp_path / "v.npz")
    assert list(data.views.index) == ["=a/1.png", "=a/3.png", "b/2.png", "b/10.png"]
    assert list(data.labels) == ["=a", "=a", "b", "b"]
    assert_array_equal(data.views, extract(PIXELS[[2, 3, 1, 0]], ["hog", "grey"]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda at: Image.new("L", (30, 30)).save(at / "b/5.png"), "5.png is 30 x 30"),
        (lambda at: (at / "b/2.png").write_bytes((at / "b/2.png").read_bytes()[:99]), "2.png"),
        (lambda at: Image.new("L", (20, 24)).save(at / "x.png"), "x.png has no label"),
    ],
)
def test_a_refusal_names_the_file_and_keeps_the_old_output(spoil, message, folder, capsys):
    spoil(folder)
    (output := folder.parent / "v.npz").write_text("earlier")
    with pytest.raises(SystemExit, match="2"):
        main([str(folder), "-o", str(output)])
    assert message in capsys.readouterr().err
    assert output.read_text() == "earlier"


def test_resizing_and_bad_arguments():
    assert extract([PIXELS[0], PIXELS[1].T], ["grey"], size=(8, 6)).shape == (2, 48)
    for images, options, message in [
        (PIXELS.reshape(4, -1), {}, "reshape"),
        (PIXELS, {"views": ["sift"]}, "among grey"),
        (PIXELS, {"grid": 11}, "too small"),
        (PIXELS * np.nan, {}, "finite"),
        (PIXELS.astype(int) * 9, {}, "floats"),
    ]:
        with pytest.raises(ValueError, match=message):
            extract(images, **options)
