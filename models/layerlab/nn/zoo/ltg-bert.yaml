# LTG-BERT (arXiv 2303.09859), as entered in BabyLM 2023.
wiring: pre-norm
positions: relative
layers: [attention, gated-feed-forward]
repeat: 12
