# Real text and GLUE at the `tiny` size, for a CPU.
name: laptop
corpus:
  - hub: Salesforce/wikitext
    config: wikitext-103-raw-v1
    revision: b08601e04326c79dfdd32d625aee71d232d685c3
    max_words: 10M
tokenizer: {vocab_size: 4096}
size: tiny
models: [bert, ltg-bert, elc-bert, lv-bert, autobert-zero]
searches:
  - {space: lv, tokens: 2M}
pretrain: {tokens: 6M} # by the `fast` recipe, at the best of its three rates
tasks:
  - cola
  - {name: mnli, max_train: 20k, epochs: 2}
  - rte
  - mrpc
finetune: {epochs: 3, seeds: [0, 1, 2]}
