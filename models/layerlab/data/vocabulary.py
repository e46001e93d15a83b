"""The special tokens, which every tokenizer here gives the first ids."""

SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[SEP]", "[MASK]")
PAD, CLS, SEP, MASK = range(len(SPECIAL_TOKENS))
FIRST_TEXT_ID = len(SPECIAL_TOKENS)
