# ScribblePolyp on SUN-SEG's official split. That has no validation part, so a tenth of the training
# patients validate, on their strokes. The other test parts: test-easy-seen, test-hard-seen, test-hard-unseen.
_base_ = "scribblepolyp_sunseg.py"

train_dataloader = dict(dataset=dict(official=True, holdout=0.1))
val_dataloader = dict(dataset=dict(official=True, holdout=0.1))
test_dataloader = dict(dataset=dict(official=True, split="test-easy-unseen"))
test_evaluator = dict(protocol="vps")
