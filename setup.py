"""Ships configs/ and tools/ inside the package, where recipes are found by name, and where mim looks."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["mmpolyp*"]), "mmpolyp.configs", "mmpolyp.configs._base_", "mmpolyp.tools"],
    package_dir={"mmpolyp.configs": "configs", "mmpolyp.tools": "tools"},
    package_data={"mmpolyp": ["py.typed", "model-index.yml", "models/*"], "mmpolyp.evaluation.report": ["*.html"]},
)
