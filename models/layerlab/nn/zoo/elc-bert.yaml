# ELC-BERT (arXiv 2311.02265), the main model: each mix starts biased to the previous block.
wiring: elc
positions: relative
layers: [attention, gated-feed-forward]
repeat: 12
