# ELC-BERT, weighted output: the heads read a learned mix as well.
wiring: {type: elc, previous_logit: 0, inner_residual: true, mix_output: true}
positions: relative
layers: [attention, gated-feed-forward]
repeat: 12
