"""The HTML report."""

import base64
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
import viewfold as vf
from samples import make_views
from viewfold.report.__main__ import main

ODD = "<script>alert(1)</script> $\\x$ {{7*7}} & 顔\x01"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data.strip())


class Noise:
    def fit(self, views, y):
        pass

    def transform(self, views):
        return np.random.default_rng(len(views[0])).normal(size=(len(views[0]), 3))


def test_the_page_is_self_contained_and_names_stay_text(tmp_path):
    views, y = make_views(rows=120)
    data = {ODD: ({ODD: views[0], "b": views[1]}, np.array([ODD, "b", "c", "d"])[y])}
    methods = {ODD: "cca", "noise": Noise(), "too wide": vf.PLS(99)}
    evaluation = vf.evaluate(data, methods, curves=True, sample_rows=50)
    evaluation.save(tmp_path / "results.json")
    main([str(tmp_path / "results.json")])
    page = Page((tmp_path / "results.html").read_text())
    assert "script" not in page.tags
    assert ODD in page.text
    assert len(page.sources) == 6
    for source in page.sources:
        svg = ElementTree.fromstring(base64.b64decode(source.split("svg+xml;base64,")[1]))
        assert ODD[:-1] in "".join(svg.itertext())
    text = " ".join(page.text)
    assert "Worse: noise." in text
    assert "too wide failed" in text
    raw = evaluation.to_dict()["comparisons"][0]["results"][0]["scores"][0]
    assert f"{100 * raw['mean']:.1f}" in page.text


def test_a_higher_error_is_worse():
    views, _ = make_views(rows=120)
    html = vf.evaluate((views, views[0][:, 0]), [Noise()], metrics="mae").to_html()
    assert "on MAE: none. Worse: Noise." in html


def test_no_labels_and_one_split():
    evaluation = vf.evaluate(make_views()[0], ["cca"], train_fraction=0.5, repeats=1, sample_rows=9)
    html = evaluation.to_html()
    assert "recall@1" in html
    assert "Better than" not in html


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "Expecting"),
        ("[]", "not results"),
        (json.dumps({"schema": 99, "comparisons": []}), "upgrade"),
        (json.dumps({"schema": 1, "comparisons": [{}]}), "damaged"),
    ],
)
def test_bad_results(content, message, tmp_path, capsys):
    (tmp_path / "r.json").write_text(content)
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path / "r.json")])
    assert message in capsys.readouterr().err
    assert not (tmp_path / "r.html").exists()
