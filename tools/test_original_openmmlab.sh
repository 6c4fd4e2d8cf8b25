#!/usr/bin/env bash
# Builds an environment of the original OpenMMLab releases, installs mmpolyp as the README says, and runs the
# component and training tests in it. It needs micromamba. Usage: test_original_openmmlab.sh FOLDER [PYTEST_ARGUMENTS]
set -euo pipefail
mkdir -p "${1:?Name a folder for the environment}"
environment=$(cd "$1" && pwd)/env
shift
cd "$(dirname "$0")/.."
python=$environment/bin/python

if [ ! -e "$environment/.built" ]; then
    micromamba create -y -q -p "$environment" -c conda-forge --override-channels \
        python=3.10 'mmcv=2.1.0=cpu*' torchvision 'numpy<2' pip
    "$python" -m pip install -q mmsegmentation==1.2.2 mmpretrain ftfy regex 'numpy<2' \
        'opencv-python-headless<4.12' pytest
    touch "$environment/.built"
fi

before=$("$python" -m pip list --format=freeze --exclude mmpolyp)
"$python" tools/install_beside.py
changed=$(grep -vxFf <("$python" -m pip list --format=freeze) <<< "$before" || true)
[ -z "$changed" ] || { echo "The install changed: $changed" >&2; exit 1; }

[ $# -gt 0 ] || set -- tests/ops tests/seg tests/cls tests/engine/test_{backbone,checkpoints,model_file}.py \
    tests/workflows/test_{train,selftrain,distill}.py tests/deploy/test_predict.py
"$python" -m pytest "$@"
