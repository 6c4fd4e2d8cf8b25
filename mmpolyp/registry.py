"""Child registries of scope "mmpolyp": `type="mmpolyp.NAME"` builds in any config, with no import."""

from mmengine import registry as root


def _child(parent: root.Registry, *locations: str) -> root.Registry:
    return root.Registry(parent.name, parent=parent, scope="mmpolyp", locations=list(locations))


MODELS = _child(root.MODELS, "mmpolyp.seg")
DATASETS = _child(root.DATASETS, "mmpolyp.seg")
TRANSFORMS = _child(root.TRANSFORMS, "mmpolyp.seg")
METRICS = _child(root.METRICS, "mmpolyp.seg")
HOOKS = _child(root.HOOKS, "mmpolyp.engine.hooks", "mmpolyp.seg")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, "mmpolyp.engine.precision")
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, "mmpolyp.engine.schedule")
