wiring: pre-norm
positions: rotary
layers:
  - {type: attention, value_residual: true, bias: false, output_norm: false}
  - {type: gated-feed-forward, inner_norm: false, kernel: 3}
repeat: 4
