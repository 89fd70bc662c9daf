"""Exported models, run by onnxruntime or NumPy, against transform."""

import numpy as np
import onnx
import onnxruntime
import pytest
import viewfold as vf
from safetensors.numpy import load_file
from samples import CLASSES, make_views, unit
from viewfold.export.__main__ import main

ARRAYS, LABELS = make_views()
VIEWS = {"new": np.abs(ARRAYS[0]).astype("f"), "embedding": np.abs(ARRAYS[1]).astype("f")}


def assert_runs_as_transform(model, path, view=None):
    given = VIEWS if view is None else {view: VIEWS[view]}
    model.export(path, view=view)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    expected = model.transform(given)
    np.testing.assert_allclose(
        session.run(None, given)[0], expected, atol=2e-4 * abs(expected).max()
    )


@pytest.mark.parametrize("cls", CLASSES)
def test_every_method_runs_in_onnxruntime(cls, tmp_path):
    model = cls().fit(VIEWS, LABELS)
    assert_runs_as_transform(model, tmp_path / "encoder.onnx", None)
    if cls is vf.GFA:
        with pytest.raises(ValueError, match="only with all its views"):
            model.export(tmp_path / "encoder.onnx", view="new")
    else:
        assert_runs_as_transform(model, tmp_path / "encoder.onnx", "new")


@pytest.mark.parametrize(
    "options",
    [
        *({"preprocess": step} for step in ("sqrt", "log", "clr", "tfidf", "sqrt_tfidf")),
        {"fusion": "concat", "unit_rows": "fused"},
        {"pca": 4, "unit_rows": "views"},
    ],
)
def test_every_step_runs_in_onnxruntime(options, tmp_path):
    assert_runs_as_transform(vf.KernelCCA(3, **options).fit(VIEWS), tmp_path / "encoder.onnx")


def test_safetensors_holds_a_linear_layer(tmp_path):
    model = vf.MFEDCH(3).fit(VIEWS)
    model.save(tmp_path / "model.npz")
    main([str(tmp_path / "model.npz"), "-o", str(tmp_path / "new.safetensors"), "--view", "new"])
    layer = load_file(tmp_path / "new.safetensors")
    np.testing.assert_allclose(
        unit(VIEWS["new"] @ layer["weight"].T + layer["bias"]),
        model.transform({"new": VIEWS["new"]}),
        atol=1e-5,
    )
    model.export(tmp_path / "all.safetensors")
    np.testing.assert_array_equal(
        load_file(tmp_path / "all.safetensors")["new.bias"], layer["bias"]
    )


def test_what_cannot_be_exported_says_why(tmp_path):
    model = vf.CCA(preprocess="log").fit(VIEWS)
    with pytest.raises(ValueError, match=r"only a linear layer.*export to \.onnx"):
        model.export(tmp_path / "encoder.safetensors")
    with pytest.raises(ValueError, match=r"end its name in \.onnx or \.safetensors"):
        model.export(tmp_path / "encoder.pt")
    with pytest.raises(ValueError, match="there is no view 'old'"):
        model.export(tmp_path / "encoder.onnx", view="old")
    assert not list(tmp_path.iterdir())
