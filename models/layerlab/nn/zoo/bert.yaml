# BERT (Devlin et al., 2019).
wiring: post-norm
positions: absolute
layers: [attention, feed-forward]
repeat: 12
