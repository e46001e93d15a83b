# The `base` size, which all three papers report, with each one's recipe and budget. This takes
# GPU-weeks. A study has one corpus and one vocabulary: here LV-BERT's corpus and BERT's size.
name: paper
corpus:
  - hub: Skylion007/openwebtext
    config: plain_text
    revision: b4325f019c648b1641a1784748667e8b74e5e064
tokenizer: {vocab_size: 30522}
size: base
models:
  - bert
  - electra
  - lv-bert
  - autobert-zero
  - {architecture: ltg-bert, pretrain: {tokens: 65.536B}} # 15,625 steps of 32,768 rows
  - {architecture: elc-bert, pretrain: {tokens: 65.536B}}
searches:
  - space: lv
    size: {width: 256, heads: 4, embedding_width: 128}
    tokens: 32.768B # 2M steps of 128 rows
    lr: 0.0002
    fitness: accuracy
    fitness_tokens: 2M
    max_cost: unlimited
pretrain: {recipe: paper, tokens: 32.768B, curve_points: 100, curve_tokens: 1M} # 1M steps of 256 rows
tasks:
  - cola
  - mnli
  - {name: rte, epochs: 10}
  - mrpc
finetune: {seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
