# AutoBERT-Zero (arXiv 2107.07445): the backbone in the paper's architecture figure.
wiring: post-norm
positions: absolute
layers:
  - {type: light-conv, kernel: 65}
  - feed-forward
  - type: graph-attention
    formula: matmul(softmax(scale(matmul(q, neg(transpose(logsigmoid(neg(k))))))), add(q, k))
  - feed-forward
  - {type: light-conv, kernel: 9}
  - feed-forward
  - type: graph-attention
    formula: matmul(softmax(scale(matmul(q, neg(transpose(logsigmoid(add(logsigmoid(q), add(q, k)))))))), q)
  - feed-forward
  - {type: light-conv, kernel: 3}
  - feed-forward
  - type: graph-attention
    formula: matmul(softmax(scale(matmul(q, neg(transpose(logsigmoid(k)))))), q)
  - feed-forward
  - {type: light-conv, kernel: 7}
  - feed-forward
  - type: graph-attention
    formula: matmul(softmax(scale(matmul(q, neg(transpose(logsigmoid(k)))))), q)
  - feed-forward
  - {type: light-conv, kernel: 7}
  - feed-forward
  - type: graph-attention
    formula: matmul(softmax(scale(matmul(q, transpose(add(scale(k), add(softsign(scale(softsign(k))), v)))))), v)
  - feed-forward
  - {type: light-conv, kernel: 3}
  - feed-forward
  - type: graph-attention
    formula: matmul(softmax(scale(matmul(q, transpose(add(scale(k), v))))), v)
  - feed-forward
