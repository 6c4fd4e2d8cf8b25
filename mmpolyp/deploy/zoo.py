from pathlib import Path


def find_model(name: str | Path) -> Path:
    return Path(name) / "model.safetensors" if Path(name).is_dir() else Path(name)
