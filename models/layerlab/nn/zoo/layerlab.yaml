# Our entry in the race to a loss.
wiring: pre-norm
positions: rotary
layers:
  - {type: attention, kernel: 5, bias: false, output_norm: false}
  - {type: gated-feed-forward, kernel: 5, inner_norm: false}
repeat: 4
