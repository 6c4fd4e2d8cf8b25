# Baseline: SANet trained on the stroke pixels alone.
_base_ = ["_base_/sanet.py", "_base_/data.py", "_base_/schedule.py", "_base_/runtime.py"]
