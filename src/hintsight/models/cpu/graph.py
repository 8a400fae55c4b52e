"""Writing an ONNX graph. Its large tensors go straight to a file, so a model is never in memory whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# An exported model scales all of a batch's activations alike, which T5's outliers do not survive. Here each token has
# its own scale.
_STEP = np.float32(1 / 127)
_ZERO = np.uint8(128)
_LARGEST_INLINE = 1024
_PAGE = 1 << 16
_OPSETS = {"": 18, "com.microsoft": 1}
_MICROSOFT = ("FastGelu", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention")


class Graph:
    """A value is its name. Unless `quantised`, it stays in fp32, to be checked against torch.

    Without VNNI, a CPU adds neighbouring products in 16 bits. `paired` weights cannot overflow that.
    """

    def __init__(self, path: Path, quantised: bool = True, paired: bool = False) -> None:
        self._path, self._data, self._quantised, self._paired = path, path.with_suffix(".bin"), quantised, paired
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._in_int8: dict[str, tuple[str, str]] = {}

    def input(self, name: str, kind: Any = np.float32) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """An input that is no name is a constant."""
        names = [own if isinstance(own, str) else self._constant(np.asarray(own)) for own in inputs]
        outputs = [f"value{len(self._nodes)}.{number}" for number in range(count)]
        domain = "com.microsoft" if operator in _MICROSOFT else None
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def lookup(self, table: np.ndarray, ids: str) -> str:
        rows = self("Gather", table.astype(np.float16) if self._quantised else table, ids)
        return self("Cast", rows, to=onnx.TensorProto.FLOAT)

    def positions(self, ids: str) -> str:
        return self("Range", 0, self("Gather", self("Shape", ids), 1), 1)

    def linear(self, rows: str, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        if self._quantised:
            whole, size = self._quantise(rows)
            largest = np.abs(weight).max(axis=1)
            if self._paired:
                largest = np.maximum(largest, np.abs(weight[:, :-1:2] + weight[:, 1::2]).max(axis=1, initial=0))
            steps = largest.clip(min=1e-30) * _STEP
            matrix = np.rint(weight / steps[:, None]).astype(np.int8).T
            product = self("Mul", self("MatMulIntegerToFloat", whole, matrix, _STEP, steps, _ZERO), size)
        else:
            product = self("MatMul", rows, weight.T)
        return product if bias is None else self("Add", product, bias)

    def save(self, outputs: Sequence[str]) -> None:
        declared = [helper.make_tensor_value_info(own, onnx.TensorProto.FLOAT, None) for own in outputs]
        graph = helper.make_graph(self._nodes, self._path.stem, self._inputs, declared, self._constants)
        opsets = [helper.make_opsetid(*own) for own in _OPSETS.items()]
        self._path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _quantise(self, rows: str) -> tuple[str, str]:
        if rows not in self._in_int8:
            size = self("Max", self("ReduceMax", self("Abs", rows), [-1]), np.float32(1e-30))
            self._in_int8[rows] = self("QuantizeLinear", self("Div", rows, size), _STEP, _ZERO), size
        return self._in_int8[rows]

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes <= _LARGEST_INLINE:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = onnx.TensorProto(
                name=name, data_type=kind, dims=array.shape, data_location=onnx.TensorProto.EXTERNAL
            )
            with self._data.open("ab") as file:
                file.write(bytes(-file.tell() % (_PAGE if array.nbytes > _PAGE else 64)))  # aligned, to be mapped
                for key, value in {"location": self._data.name, "offset": file.tell(), "length": array.nbytes}.items():
                    tensor.external_data.add(key=key, value=str(value))
                file.write(np.ascontiguousarray(array).data)
        self._constants.append(tensor)
        return name
