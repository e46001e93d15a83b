# The `laptop` study's models, beside `layerlab` at half of `elc-bert`'s training FLOPs.
name: findings
extends: laptop
models:
  - {architecture: layerlab, pretrain: {tokens: 7450k, lr: 0.004}}
  - {architecture: experiments/architectures/layerlab-6.yaml, pretrain: {tokens: 5400k, lr: 0.004}}
  - modernbert
  - bert
  - ltg-bert
  - elc-bert
  - lv-bert
  - autobert-zero
tasks: []
