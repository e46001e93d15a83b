# From this folder: conda env create --file environment.yml
# The packages come from pyproject.toml, at the versions in constraints.txt.
name: layerlab
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
