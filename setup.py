"""Ships the top-level configs/ folder inside the package, as mmpolyp/configs."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["mmpolyp*"]), "mmpolyp.configs", "mmpolyp.configs._base_"],
    package_dir={"mmpolyp.configs": "configs"},
    package_data={"mmpolyp": ["py.typed"]},
)
