# The study behind results/reference, which was run on local data; see docs/findings.md.
name: reference
extends: laptop
models:
  - layerlab
  - {architecture: layerlab, name: layerlab-half, pretrain: {tokens: 10M}} # half the FLOPs of the best other
  - elc-bert
  - lv-bert
  - autobert-zero
  - modernbert
baseline: modernbert
searches: []
pretrain: {tokens: 12M, seeds: [0, 1, 2]}
tasks: [{name: mnli, epochs: 2}, mrpc, rte, cola, {name: blimp, max_pairs: 300}]
finetune: {max_length: 128, seeds: [0, 1]}
