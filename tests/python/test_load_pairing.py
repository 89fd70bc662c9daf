"""Which rows of several tables are the same sample, and which are the same subject."""

import numpy as np
import pandas as pd
import pytest
import viewfold as vf
from numpy.testing import assert_array_equal

N = 40
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.normal(size=N).round(4)
SHUFFLED = RANDOM.permutation(N)
NUMBERS = RANDOM.choice(10**6, N, replace=False)
NAMES = [f"S{number}" for number in NUMBERS]


pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def write(name, before=None, after=None, rows=slice(None), index=False):
    """Every table's first feature is TRUTH, so that rightly paired views start alike."""
    features = {f"{name}1": TRUTH, f"{name}2": TRUTH[::-1]}
    table = pd.DataFrame({**(before or {}), **features, **(after or {})})
    table.iloc[rows].reset_index(drop=True).to_csv(f"{name}.csv", index=index)
    return f"{name}.csv"


def assert_paired(data, rows=N):
    for view in data.views:
        assert view.shape == (rows, 2)
        assert_array_equal(view, data.views.arrays[0])


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("headings", [("sample", "sample"), ("RID", "rid"), ("sample_id", "eid")])
@pytest.mark.parametrize("keys", [NAMES, NUMBERS, NUMBERS.astype(float), SHUFFLED + 1001])
def test_the_key_is_found_by_its_values(keys, headings, place, index):
    a = write("a", **{place: {headings[0]: keys}}, index=index)
    b = write("b", **{place: {headings[1]: keys}}, rows=SHUFFLED, index=index)
    assert_paired(vf.load(a, b))


def test_a_key_joins_when_it_is_not_selected_or_has_lost_its_zeros():
    a = write("a", after={"code": [f"{number:07}" for number in NUMBERS]})
    b = write("b", after={"no": NUMBERS}, rows=SHUFFLED)
    assert_paired(vf.load(a, b))
    assert_paired(vf.load(f"{a}:a*", f"{b}:b*"))


def test_files_are_tied_through_different_keys():
    a = write("a", {"tube": NAMES})
    b = write("b", {"tube": NAMES, "RID": NUMBERS}, rows=SHUFFLED)
    labels = pd.DataFrame({"RID": NUMBERS, "dx": np.where(TRUTH > 0, "up", "down")})
    labels[::-1].reset_index(drop=True).to_csv("y.csv")
    data = vf.load(f"{a}:a*", f"{b}:b*", labels="y.csv")
    assert_paired(data)
    assert list(data.views.index) == NAMES
    assert_array_equal(data.labels, labels.dx)


@pytest.mark.parametrize(("heading", "keys"), [("sample", NAMES), ("RID", NUMBERS)])
def test_row_numbers_do_not_hide_a_missing_sample(heading, keys):
    a = write("a", {heading: keys}, rows=slice(1, None), index=True)
    b = write("b", {heading: keys}, rows=slice(-1), index=True)
    with pytest.raises(ValueError, match="lacks 1 sample"):
        vf.load(a, b)
    assert_paired(vf.load(a, b, join="inner"), N - 2)


def test_row_numbers_alone_go_by_position():
    assert_paired(vf.load(write("a", index=True), write("b", {"sample": NAMES})))
    assert_paired(vf.load(write("a", index=True), write("b", index=True), row_names=False))


def test_keys_that_disagree_are_named():
    wells = np.array([f"W{well}" for well in range(N)])
    a = write("a", {"well": wells, "tube": NAMES})
    b = write("b", {"well": wells[::-1], "tube": NAMES}, rows=SHUFFLED)
    with pytest.raises(ValueError, match=r'"well".*"tube".*key='):
        vf.load(a, b)
    assert_paired(vf.load(a, b, key="tube"))


def test_ranks_are_no_key():
    a = write("a", {"tube": NAMES}, {"order": np.arange(N)})
    b = write("b", {"tube": NAMES}, {"order": SHUFFLED})
    assert_paired(vf.load(a, b))
    with pytest.raises(ValueError, match="position"):
        vf.load(write("a", {"id": np.arange(N)}), write("b", after={"rank": SHUFFLED}))
    for name in "ab":
        ranks = RANDOM.random((N, 5)).argsort(axis=0) + 1
        pd.DataFrame(ranks).add_prefix("g").to_csv(f"{name}.csv", index=False)
    assert_array_equal(vf.load("a.csv", "b.csv").views["b"], ranks)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("x,y\n1,2\n,\n3,4\n", 1),
        ("x\ty\n\t\n1\t2\n3\t4\n", 0),
        ('x\n1.5\n""\n3\n', 1),
        ("1,2\n3,5\n,\n,\n", 2),
    ],
)
def test_an_empty_record_is_a_sample_unless_rows_have_names(tmp_path, text, row):
    (tmp_path / "t.csv").write_text(text)
    (tmp_path / "u.csv").write_text("z\n0.5\n1.5\n2.5\n")
    (tmp_path / "y.csv").write_text('kind\nu\n""\nv\n')
    data = vf.load("t.csv", "u.csv", labels="y.csv")
    assert_array_equal(np.isnan(data.views["t"]).all(axis=1), np.arange(3) == row)
    assert (data.views["u"].ravel().tolist(), list(data.labels)) == (
        [0.5, 1.5, 2.5],
        ["u", None, "v"],
    )


def test_blank_lines_and_trailing_empty_records_go(tmp_path):
    (tmp_path / "t.csv").write_text(",\nx,y\n\n1,2\n\n3,5\n,\n,\n")
    assert_array_equal(vf.load("t.csv").views["t"], [[1, 2], [3, 5]])


PATIENTS = np.arange(N) // 4


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("patient_id", PATIENTS + 100),
        ("Subject", [f"BF{at % 7}" for at in SHUFFLED]),
        ("RID", PATIENTS * 17),
        ("code", [f"K-{at}" for at in PATIENTS]),
        ("patient", [f"P{min(at, N - 2)}" for at in range(N)]),
    ],
)
def test_a_repeating_identifier_becomes_the_groups(heading, values, named):
    a = write("a", {heading: values}, {"sample": NAMES} if named else None)
    data = vf.load(a, write("b"))
    assert_paired(data)
    assert_array_equal(data.groups, values)
    assert any(heading in note and 'groups="none"' in note for note in data.notes)
    assert vf.load(a, groups="none").groups is None


def test_covariates_and_classes_are_no_groups():
    covariates = {"sex": ["f", "m"] * (N // 2), "batch": [f"B{at}" for at in PATIENTS]}
    a = write("a", covariates, {"site_id": PATIENTS, "age": PATIENTS + 20, "patient": PATIENTS % 2})
    data = vf.load(a)
    assert data.groups is None
    assert data.views.feature_names == [["a1", "a2", "age", "patient"]]
    faces = write("a", {"subject": PATIENTS}, {"who": [f"n{at}" for at in PATIENTS]})
    assert vf.load(faces, labels="who").groups is None


def test_groups_are_found_beside_the_labels_and_in_archives():
    sheet = pd.DataFrame({"Sample": NAMES, "Donor": PATIENTS, "dx": PATIENTS % 2})
    sheet.iloc[SHUFFLED].to_csv("y.csv", index=False)
    assert_array_equal(vf.load(write("a", {"id": NAMES}), labels="y.csv:dx").groups, PATIENTS)
    np.savez("d.npz", x=RANDOM.normal(size=(N, 3)), age=TRUTH, person=PATIENTS)
    assert_array_equal(vf.load("d.npz", labels="age").groups, PATIENTS)


@pytest.mark.parametrize(
    "column", [{"patient": PATIENTS}, {"tube": np.r_[NUMBERS[1], NUMBERS[1:]]}]
)
def test_repeats_in_another_order_are_not_paired_by_position(column):
    a, b = write("a", column), write("b", column, rows=SHUFFLED)
    with pytest.raises(ValueError, match="different orders"):
        vf.load(a, b, groups="none")


def test_a_shared_column_in_another_order_is_not_paired_by_position():
    times = {"time": np.arange(N) / 4}
    a, b = write("a", times), write("b", times, rows=SHUFFLED)
    with pytest.raises(ValueError, match='key="time"'):
        vf.load(a, b)
    assert_paired(vf.load(a, b, key="time"))
    a = write("a", {"patient": PATIENTS, "visit": np.arange(N) % 4})
    b = write("b", {"patient": PATIENTS, "visit": 3 - np.arange(N) % 4})
    with pytest.raises(ValueError, match='"visit" in different orders'):
        vf.load(a, b)
