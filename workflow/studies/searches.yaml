# All three searches with their random controls, beside the published architectures, for a CPU.
name: searches
extends: laptop
models: [lv-bert, autobert-zero, elc-bert]
pretrain: {tokens: 1M, lr: 0.004, batch_size: 16, betas: [0.9, 0.95]}
searches:
  - {space: joint, control: true, fidelity: 24}
  - {space: op-nas, control: true}
  - {space: lv, control: true}
tasks: []
