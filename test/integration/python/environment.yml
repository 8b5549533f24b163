# The Python frameworks that conda-forge has: what the tests probe, and what mypy reads types from.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - langgraph=1.1.3
  - llama-index-workflows=2.17.1
