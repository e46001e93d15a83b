# ELECTRA (arXiv 2003.10555): the layers of BERT. The `paper` recipe gives it its own objective.
wiring: post-norm
positions: absolute
layers: [attention, feed-forward]
repeat: 12
