# LV-BERT (arXiv 2106.11740): the sequence that its search found.
wiring: post-norm
positions: absolute
layers:
  - dynamic-conv
  - dynamic-conv
  - attention
  - feed-forward
  - feed-forward
  - attention
  - dynamic-conv
  - feed-forward
  - feed-forward
  - attention
  - dynamic-conv
  - dynamic-conv
  - attention
  - feed-forward
  - dynamic-conv
  - feed-forward
  - attention
  - dynamic-conv
  - feed-forward
  - dynamic-conv
  - attention
  - attention
  - feed-forward
  - attention
