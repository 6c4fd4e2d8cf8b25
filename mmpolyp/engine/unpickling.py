"""`torch.load` that builds tensors, arrays and mmengine's log history, and calls nothing else."""

import codecs
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
import torch
from mmengine.logging import HistoryBuffer

_torch_load = torch.load


def load_restricted(file: BinaryIO) -> Any:
    if torch.__version__ >= "2.6":
        with torch.serialization.safe_globals([(value, name) for name, value in _harmless_globals().items()]):
            return _torch_load(file, map_location="cpu", weights_only=True)
    # The original OpenMMLab runs on a torch whose `weights_only` takes no further names, and is not safe.
    if zipfile.is_zipfile(file) and any(name.endswith("constants.pkl") for name in zipfile.ZipFile(file).namelist()):
        raise pickle.UnpicklingError("TorchScript")
    file.seek(0)
    module = SimpleNamespace(
        __name__="restricted", Unpickler=_Unpickler, load=lambda *a, **k: _Unpickler(*a, **k).load()
    )
    return _torch_load(file, map_location="cpu", pickle_module=module)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        tensors = (OrderedDict, torch.Size, torch._utils._rebuild_tensor_v2, torch._utils._rebuild_parameter)
        allowed = {**_harmless_globals(), **dict(map(_named, tensors)), "_codecs.encode": codecs.encode}
        if (found := allowed.get(f"{module.replace('__builtin__', 'builtins')}.{name}")) is None:
            raise pickle.UnpicklingError(f"{module}.{name}")
        return found


def _named(value: Any) -> tuple[str, Any]:
    return f"{value.__module__}.{value.__qualname__}", value


def _harmless_globals() -> dict[str, Any]:
    """What an ordinary mmengine checkpoint holds beside tensors, under numpy 1's names and numpy 2's."""
    builders = {"_reconstruct": np.empty(0).__reduce__()[0], "scalar": np.float64().__reduce__()[0]}
    types = (np.ndarray, np.dtype, HistoryBuffer, *(type(np.dtype(code)) for code in "?bBhHiIlLqQefdU"))
    return {
        **{f"numpy.{core}.multiarray.{name}": each for name, each in builders.items() for core in ("core", "_core")},
        **dict(map(_named, types)),
        "builtins.getattr": _history_statistic,
    }


def _history_statistic(owner: object, name: str) -> Callable[..., Any]:
    """Stands in for `getattr`, by which a HistoryBuffer pickles its methods, and gives nothing else."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise pickle.UnpicklingError(f"getattr of {name!r}")
    return getattr(HistoryBuffer, name)
