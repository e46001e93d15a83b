# ELC-BERT, normalized: every block's output has unit variance.
wiring: {type: elc, previous_logit: 0, inner_residual: true, normalize: true}
positions: relative
layers: [attention, gated-feed-forward]
repeat: 12
