default_scope = "mmseg"
randomness = dict(seed=0)
env_cfg = dict(dist_cfg=dict(backend="nccl"))  # a machine with no GPU uses gloo

default_hooks = dict(
    runtime_info=dict(type="mmpolyp.DeferredLogHook"),
    reuse_memory=dict(type="mmpolyp.ReuseMemoryHook"),
    cuda_graphs=dict(type="mmpolyp.CudaGraphHook"),
    step_seed=dict(type="mmpolyp.StepSeedHook"),
    share_buffers=dict(type="mmpolyp.ShareBuffersHook"),
    finite_loss=dict(type="mmpolyp.FiniteLossHook"),
    progress=dict(type="mmpolyp.ProgressHook"),
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="CheckpointHook", by_epoch=False, interval=250, max_keep_ckpts=2),
)
log_processor = dict(by_epoch=False)

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
val_evaluator = dict(type="mmpolyp.PolypMetric", protocol="image")
test_evaluator = dict(type="mmpolyp.PolypMetric", protocol="image")
