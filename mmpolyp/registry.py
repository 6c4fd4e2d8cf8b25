"""Child registries of scope "mmpolyp": `type="mmpolyp.NAME"` builds in any config, with no import."""

from importlib import import_module
from typing import Any

from mmengine import registry as root


class _ChildRegistry(root.Registry):
    """Imports its modules only until a name is found, so that neither task waits for the other's host package."""

    def __init__(self, parent: root.Registry, *modules: str) -> None:
        super().__init__(parent.name, parent=parent, scope="mmpolyp")
        self._homes = modules

    def get(self, key: str) -> Any:
        for module in self._homes:
            if key.removeprefix("mmpolyp.") not in self.module_dict:
                import_module(f"mmpolyp.{module}")
        return super().get(key)


MODELS = _ChildRegistry(root.MODELS, "engine.backbone", "seg", "cls")
DATASETS = _ChildRegistry(root.DATASETS, "seg", "cls")
DATA_SAMPLERS = _ChildRegistry(root.DATA_SAMPLERS, "cls")
TRANSFORMS = _ChildRegistry(root.TRANSFORMS, "engine.transforms", "seg")
METRICS = _ChildRegistry(root.METRICS, "seg")
HOOKS = _ChildRegistry(root.HOOKS, "engine.hooks", "engine.speed", "engine.cuda_graphs", "seg")
OPTIM_WRAPPERS = _ChildRegistry(root.OPTIM_WRAPPERS, "engine.precision")
OPTIM_WRAPPER_CONSTRUCTORS = _ChildRegistry(root.OPTIM_WRAPPER_CONSTRUCTORS, "cls")
PARAM_SCHEDULERS = _ChildRegistry(root.PARAM_SCHEDULERS, "engine.schedule")
