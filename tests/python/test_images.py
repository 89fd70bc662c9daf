"""Views of images."""

import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
import viewfold as vf
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from scipy import ndimage
from skimage.filters import gabor_kernel
from viewfold.images import VIEWS, extract
from viewfold.images.__main__ import main
from viewfold.images._reading import read_colour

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
    for name in ("deep.png", "deep.tif"):
        Image.fromarray(PIXELS[0].astype(np.uint16) * 257).save(tmp_path / name)
    (tmp_path / "deep.pgm").write_bytes(b"P5 20 24 65535\n" + PIXELS[0].repeat(2).tobytes())
    data = vf.images.load_folder(tmp_path)
    assert (len(data.views), data.labels) == (8, None)
    assert_allclose(data.views, np.tile(extract([image]), (8, 1)), atol=0.02)
    assert_allclose(data.views["grey"], np.tile(PIXELS[0].ravel() / 255, (8, 1)), atol=1e-6)


def grey_of(path):
    """The same by path and from Image.open."""
    found = extract([path], ["grey"])["grey"][0]
    if path.name != "unknown-to-pillow.tif":
        with Image.open(path) as image:
            assert_array_equal(extract([image], ["grey"])["grey"][0], found)
    return found


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257)])
def test_tiff_orientations(factor, compression, orientation, tmp_path):
    image = Image.fromarray(PIXELS[0])
    image.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image)).ravel() / 255
    tags = [(0x0112, "H", 1, orientation)]
    tifffile.imwrite(
        tmp_path / "a.tif", PIXELS[0] * factor, extratags=tags, compression=compression
    )
    assert_allclose(grey_of(tmp_path / "a.tif"), expected, atol=1e-7)


def test_deep_colour_keeps_its_bits(tmp_path):
    deep = np.random.default_rng(0).integers(4096, size=(24, 20, 4), dtype=np.uint16)
    rgb, alpha = np.ascontiguousarray(deep[..., :3]), deep[..., 3].ravel() / 65535
    expected = (rgb @ [0.299, 0.587, 0.114]).ravel() / 65535
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(rgb))
    (tmp_path / "a.ppm").write_bytes(b"P6 20 24 65535\n" + rgb.astype(">u2").tobytes())
    tifffile.imwrite(tmp_path / "a.tif", rgb, photometric="rgb", compression="lzw", byteorder=">")
    planes = np.moveaxis(rgb, 2, 0)
    tifffile.imwrite(tmp_path / "b.tif", planes, photometric="rgb", planarconfig="separate")
    for name in ("a.png", "a.ppm", "a.tif", "b.tif"):
        assert_allclose(grey_of(tmp_path / name), expected, atol=1e-7)
    (tmp_path / "c.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "c.tif", deep, photometric="rgb", extrasamples=["unassalpha"])
    for name in ("c.png", "c.tif"):
        assert_allclose(grey_of(tmp_path / name), expected * alpha + 1 - alpha, atol=1e-7)
    (tmp_path / "d.png").write_bytes(imagecodecs.png_encode(deep[..., 2:].copy()))
    expected = deep[..., 2].ravel() / 65535 * alpha + 1 - alpha
    assert_allclose(grey_of(tmp_path / "d.png"), expected, atol=1e-7)


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16, np.uint32, np.float32, np.float64])
def test_white_in_a_tiff(dtype, photometric, tmp_path):
    white = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1
    levels = PIXELS[0] > 99 if dtype is bool else PIXELS[0] / 255
    stored = 1 - levels if photometric == "miniswhite" else levels
    stored = (np.rint(stored * white) if white > 1 else stored).astype(dtype)
    path = tmp_path / "unknown-to-pillow.tif"
    tifffile.imwrite(path, stored, photometric=photometric)
    assert_allclose(grey_of(path), levels.ravel(), atol=1e-6)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="cannot use .*pillow.tif"):
        grey_of(path)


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
        ([np.zeros((2000, 2000))] * 10**6, {"views": ["grey"]}, "size.*GiB"),
        (PIXELS * np.nan, {}, "finite"),
        (PIXELS.astype(int) * 9, {}, "floats"),
    ]:
        with pytest.raises(ValueError, match=message):
            extract(images, **options)


def test_a_network_gets_colour_on_white_at_its_own_size():
    picture = np.zeros((6, 4, 4), np.uint8)
    picture[:3] = [255, 51, 0, 255]
    colour = read_colour(picture, (12, 12), 0)
    assert_allclose(colour[[0, -1], 5], [[1, 0.2, 0], [1, 1, 1]], atol=1e-6)
    assert_allclose(read_colour(PIXELS[0], (24, 20), 0)[..., 2], PIXELS[0] / 255)


def test_a_network_without_its_packages_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(ImportError, match=r"resnet50 needs .*viewfold\[networks\]"):
        extract(PIXELS, ["grey", "resnet50"])


def test_resnet_gives_what_timms_own_pipeline_does():
    timm = pytest.importorskip("timm", reason="it needs the networks extra, and downloads 100 MB")
    from skimage.data import astronaut

    pictures = [Image.fromarray(astronaut()[:300]), Image.fromarray(PIXELS[0])]
    found = extract(pictures, ["resnet50"])["resnet50"]
    network = timm.create_model("resnet50.tv_in1k", pretrained=True, num_classes=0).eval()
    whole = timm.data.resolve_model_data_config(network) | {"crop_pct": 1, "crop_mode": "squash"}
    prepared = timm.data.create_transform(**whole)(pictures[0])
    expected = network(prepared[None]).detach().numpy()[0]
    assert np.linalg.norm(found[0] - expected) < 0.03 * np.linalg.norm(expected)
    assert_allclose(extract(pictures[1:], "resnet50")["resnet50"][0], found[1], atol=1e-4)
