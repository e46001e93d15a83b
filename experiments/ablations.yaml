# One change each to `start`, at 6e12 training FLOPs.
name: ablations
extends: laptop
models:
  - {architecture: experiments/architectures/start.yaml, pretrain: {tokens: 2340k, seeds: [0, 1, 2]}}
  - {architecture: experiments/architectures/blocks-4.yaml, pretrain: {tokens: 3208k}}
  - {architecture: experiments/architectures/blocks-8.yaml, pretrain: {tokens: 1840k}}
  - {architecture: experiments/architectures/no-value-residual.yaml, pretrain: {tokens: 2340k}}
  - {architecture: experiments/architectures/no-filter.yaml, pretrain: {tokens: 2345k}}
  - {architecture: experiments/architectures/wider-filter.yaml, pretrain: {tokens: 2330k}}
  - {architecture: experiments/architectures/attention-filter.yaml, pretrain: {tokens: 2328k}}
  - {architecture: experiments/architectures/qk-norm.yaml, pretrain: {tokens: 2340k}}
  - {architecture: experiments/architectures/gated.yaml, pretrain: {tokens: 2335k}}
  - {architecture: experiments/architectures/output-norm.yaml, pretrain: {tokens: 2340k}}
  - {architecture: experiments/architectures/inner-norm.yaml, pretrain: {tokens: 2340k}}
  - {architecture: experiments/architectures/elc-mix.yaml, pretrain: {tokens: 2340k}}
  - {architecture: experiments/architectures/relative.yaml, pretrain: {tokens: 2115k}}
baseline: start
searches: []
pretrain: {lr: 0.004}
tasks: []
