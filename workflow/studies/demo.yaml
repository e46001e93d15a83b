# The default study: a few minutes on two cores, with no network.
name: demo
description: >-
  The text and all four tasks come from a small generated language. The scores show that the
  pipeline works; they say nothing about real text.
corpus:
  - {generated: 8000}
tokenizer: {vocab_size: 512}
size: {width: 64, heads: 2, depth: 2, max_length: 32}
models: [bert, ltg-bert, elc-bert, lv-bert, autobert-zero]
searches:
  - space: lv
    tokens: 300k
    candidates: 40
    population: 20
    children: 10
    parents: 5
    fitness_tokens: 4096
    finalist_steps: 10
pretrain:
  tokens: 400k
  lr: [0.004, 0.008, 0.016]
  length: 32
  short_rows: {0.2: 8, 0.4: 16}
  batch_size: 32
  curve_tokens: 4096
tasks:
  - {name: toy-gender, generated: gender, train: train, dev: dev, metrics: [mcc, accuracy]}
  - {name: toy-topic, generated: topic, train: train, dev: dev}
  - {name: toy-echo, generated: echo, train: train, dev: dev, text: [a, b], metrics: [accuracy, f1]}
  - {name: toy-claim, generated: claim, train: train, dev: {short: dev, long: long-dev}, text: [a, b]}
finetune: {lr: 0.003, epochs: 3, max_length: 32}
