"""``transform`` as an ONNX graph, with an input for each view."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .. import _core

_OPSET = 17  # old enough for runtimes from 2022 on
_IR_VERSION = 8


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Returns the name of the result. An input is such a name, or numbers."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"viewfold/{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, numbers: Any) -> str:
        with np.errstate(over="ignore"):
            single = np.asarray(numbers, np.float32)
        if not np.isfinite(single).all():
            raise ValueError("this model's numbers are too large for float32; rescale the data")
        self.constants.append(numpy_helper.from_array(single, f"viewfold/{len(self.constants)}"))
        return self.constants[-1].name

    def unit_rows(self, rows: str, zero_length: float = 0) -> str:
        lengths = self.add("ReduceL2", rows, axes=[1])
        has_direction = self.add("Greater", lengths, zero_length)
        return self.add("Where", has_direction, self.add("Div", rows, lengths), 0)


def _after_step(graph: _Graph, view: _core.ViewModel) -> str:
    add, rows = graph.add, view.name
    if view.preprocessor.step.startswith("sqrt"):
        rows = add("Mul", add("Sign", rows), add("Sqrt", add("Abs", rows)))
    elif view.preprocessor.step == "log":
        rows = add("Mul", add("Sign", rows), add("Log", add("Add", add("Abs", rows), 1)))
    elif view.preprocessor.step == "clr":
        rows = add("Log", add("Add", rows, view.preprocessor.pseudocount))
        rows = add("Sub", rows, add("ReduceMean", rows, axes=[1]))
    return (
        graph.unit_rows(add("Mul", rows, view.preprocessor.idf))
        if view.preprocessor.idf.size
        else rows
    )


def _scores(graph: _Graph, view: _core.ViewModel) -> str:
    add = graph.add
    rows = add(
        "Mul", add("Sub", _after_step(graph, view), view.preprocessor.mean), view.preprocessor.scale
    )
    if view.landmarks.size:
        rows = add("MatMul", rows, view.basis) if view.basis.size else rows
        squares = add(
            "Add", add("ReduceSumSquare", rows, axes=[1]), (view.landmarks**2).sum(axis=1)
        )
        closeness = add("Sub", add("MatMul", rows, 2 * view.landmarks.T), squares)
        rows = add("Sub", add("Exp", add("Div", closeness, view.bandwidth)), view.offset)
    elif view.frequencies.size:
        angles = add("MatMul", rows, view.frequencies)
        rows = add("Concat", add("Cos", angles), add("Sin", angles), axis=1)
    return add("MatMul", rows, view.weights) if view.weights.size else rows


def to_bytes(model: _core.Model, views: list[_core.ViewModel]) -> bytes:
    graph = _Graph()
    parts = [_scores(graph, view) for view in views]
    if model.unit_rows == "views":
        parts = [graph.unit_rows(part, model.zero_length) for part in parts]
    fused = graph.add("Concat", *parts, axis=1) if model.concatenates else graph.add("Sum", *parts)
    if model.unit_rows == "fused":
        graph.unit_rows(fused, model.zero_length)
    output = "embedding"
    while any(view.name == output for view in views):
        output += "_"
    graph.nodes[-1].output[0] = output

    def rows_of(name: str, width: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])

    widths = [view.component_count for view in views]
    whole = helper.make_graph(
        graph.nodes,
        model.method,
        [rows_of(view.name, view.feature_count) for view in views],
        [rows_of(output, sum(widths) if model.concatenates else widths[0])],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    exported = helper.make_model(
        whole, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="viewfold"
    )
    return bytes(exported.SerializeToString())
