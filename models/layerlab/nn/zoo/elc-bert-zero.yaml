# ELC-BERT, zero initialisation: mixes start uniform.
wiring: {type: elc, previous_logit: 0, inner_residual: true}
positions: relative
layers: [attention, gated-feed-forward]
repeat: 12
