# One change at a time, for docs/findings.md. Run it in a clone.
name: findings
extends: laptop
models:
  - bert
  - docs/examples/conv-bert.yaml
  - lv-bert
  - ltg-bert
  - elc-bert
  - docs/examples/autobert-standard.yaml
  - autobert-zero
baseline: bert
searches: []
pretrain: {tokens: 6M, lr: 0.003, seeds: [0, 1, 2], curve_points: 20}
tasks: []
