#!/bin/bash
# Installs the Sanitizer API from conda-forge for a CUDA toolkit that lacks it, and prints the CMake options that
# build the capture library with it. No GPU is needed.
#   cmake -B build $(tools/ci/cuda-headers.sh /tmp/sanitizer-api)
set -euo pipefail
prefix=${1:?usage: cuda-headers.sh FOLDER}
if [ ! -d "$prefix/compute-sanitizer" ]; then
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge cuda-sanitizer-api=13.1 >&2
fi
echo "-DWARPLINE_CAPTURE=ON -DWARPLINE_SANITIZER_API=$prefix/compute-sanitizer"
