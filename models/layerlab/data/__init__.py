"""Corpus, tokenizer and tasks, from their sources into Parquet. Imports no torch."""
