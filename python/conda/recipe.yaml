# A conda package of the wheel. After `make package`:
#   rattler-build build --recipe python/conda --channel conda-forge
package:
  name: warpglass
  version: 0.2.0

source:
  path: ../../dist
  filter: ["*.whl"]
  use_gitignore: false

build:
  script: $PYTHON -m pip install --no-deps --no-index warpglass-0.2.0-*.whl
  python:
    version_independent: true
    entry_points: [warpglass = warpglass._command:main]
  dynamic_linking:
    binary_relocation: false # they need only the system's C library

requirements:
  host: [pip, python 3.10.*]
  ignore_run_exports:
    from_package: [python]
  run:
    - __glibc >=2.36
    - cuda-cupti >=12.6,<13.1
    - cuda-nvdisasm
    - cuda-nvrtc
    - pandas
    - pyarrow >=19
    - python >=3.10

tests:
  - script:
      - warpglass --version
      - python -c "import warpglass"

about:
  summary: A profiler for CUDA kernels that traces each to its line, operator and tensors
