"""What every task needs from mmengine: recipes, hooks, checkpoints and model files."""
