"""The engines that run an exported graph: OpenVINO if it is installed, else ONNX Runtime."""

import json
import sys
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from mmpolyp.data.parallel import usable_cores
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.errors import UserError

METADATA_KEY, INPUT_NAME, PROBABILITIES, LOGITS = "mmpolyp", "image", "probabilities", "logits"

Network = Callable[[np.ndarray], np.ndarray]
"""From uint8 RGB at the model's own size to its logits."""


def is_installed(*packages: str) -> bool:
    return all(map(find_spec, packages))


def require(*packages: str) -> None:
    if not is_installed(*packages):
        raise UserError(f"ONNX needs the extra `onnx`: pip install {' '.join(packages)}")


def onnx_runtime_session(content: bytes, streams: int = 1) -> Any:
    require("onnxruntime")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = usable_cores() - streams + 1  # each caller is a thread too
    return onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])


def on_onnx_runtime(content: bytes, options: RunOptions) -> tuple[Network, dict[str, Any]]:
    session = onnx_runtime_session(content, options.streams)
    config = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
    return lambda rgb: session.run([LOGITS], {INPUT_NAME: rgb})[0], config


def on_openvino(content: bytes, options: RunOptions) -> tuple[Network, dict[str, Any]]:
    # Importing OpenVINO reports to a web analytics service, unless this package is out of its reach.
    modules: dict[str, Any] = sys.modules
    modules.setdefault("openvino_telemetry", None)
    import openvino

    core = openvino.Core()
    graph = core.read_model(content)
    config = json.loads(graph.get_rt_info(["framework", METADATA_KEY]).astype(str))
    graph = openvino.Model([graph.output(LOGITS)], graph.get_parameters())
    graph.reshape([*config["size"], 3])
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if has_bf16 and options.allows_bf16(config["task"]) else "f32",
        "INFERENCE_NUM_THREADS": usable_cores(),
        "NUM_STREAMS": options.streams,
        "ENABLE_CPU_PINNING": False,
    }
    compiled, of_thread = core.compile_model(graph, "CPU", settings), threading.local()

    def network(rgb: np.ndarray) -> np.ndarray:
        if not hasattr(of_thread, "request"):
            of_thread.request = compiled.create_infer_request()
        return of_thread.request.infer(rgb)[0]

    return network, config


RUNTIMES = {"openvino": on_openvino, "onnxruntime": on_onnx_runtime}
