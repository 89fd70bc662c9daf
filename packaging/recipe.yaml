# From the project's root: rattler-build build -r packaging/recipe.yaml -c conda-forge --variant python=3.12
package:
  name: viewfold
  version: 0.1.0

source:
  path: ..

build:
  number: 0
  skip: not linux
  script: |
    # conda-forge's HDF5 has no pkg-config file, and its OpenBLAS holds LAPACKE.
    mkdir pkgconfig
    printf 'Name: hdf5\nDescription:\nVersion: 1.14\nLibs: -L%s/lib -lhdf5\n' "$PREFIX" >pkgconfig/hdf5.pc
    printf 'Name: lapacke\nDescription:\nVersion: 3\nRequires: openblas\n' >pkgconfig/lapacke.pc
    export PKG_CONFIG_PATH="$PWD/pkgconfig:$PREFIX/lib/pkgconfig"
    python -m pip install . --no-deps --no-build-isolation

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - sysroot_${{ target_platform }} 2.34.*  # for gettid
    - cmake
    - ninja
    - pkg-config
  host:
    - python
    - pip
    - nanobind >=3.1,<4
    - scikit-build-core >=1.0
    - cli11
    - eigen 3.4.*
    - fast_float
    - fmt
    - hdf5
    - libgfortran
    - libhwy
    - libiconv
    - liblbfgs
    - libmatio
    - libutf8proc
    - libzip
    - nlohmann_json
    - openblas
    - spectralib
    - tbb-devel
    - zlib
  run:
    - python
    - libgfortran5
    - libopenblas  # for the program; the extension holds its own
    - joblib >=1.3
    - numpy >=1.26
    - scikit-learn >=1.6
    - scipy >=1.11.1

tests:
  - script: python packaging/check_install.py
    files:
      source:
        - packaging/check_install.py

about:
  summary: "Multi-view feature extraction: CCA, MFEDCH, DCLMP and their relatives"
  license: MIT
  license_file: LICENSE
