# In the style of ModernBERT (arXiv 2412.13663): every third attention is global, and none has
# biases. Its norms' gains and its second rotary base are left out.
wiring: pre-norm
positions: rotary
layers:
  - {type: attention, bias: false, output_norm: false}
  - &feed-forward {type: gated-feed-forward, inner_norm: false}
  - &local {type: attention, bias: false, output_norm: false, window: 64}
  - *feed-forward
  - *local
  - *feed-forward
repeat: 4
