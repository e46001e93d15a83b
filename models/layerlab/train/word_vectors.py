"""Token vectors from which tokens stand next to which, to start the embeddings from."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

SMOOTHING = 0.75  # of the contexts' frequencies, as in Levy, Goldberg and Dagan (2015)
MAX_DIMENSIONS = 128


def neighbour_vectors(rows: np.ndarray, vocab_size: int, width: int) -> np.ndarray:
    """[vocabulary, at most `width`], of length 1 on average.

    They are the leading singular vectors of each token's association with its two neighbours.
    """
    pairs = rows[:, :-1].ravel(), rows[:, 1:].ravel()
    counts = sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), (vocab_size,) * 2)
    matrix = sparse.hstack([_association(counts), _association(counts.T)], format="csr")
    seen = np.flatnonzero(np.diff(matrix.indptr))
    matrix = sparse.diags_array(matrix[seen].power(2).sum(1) ** -0.5) @ matrix[seen]
    count = min(width, MAX_DIMENSIONS, len(seen) - 2)
    vectors = np.zeros((vocab_size, max(0, count)), np.float32)
    if count > 0:  # the very first, which comes last, is nearly the same for all tokens
        vectors[seen] = svds(matrix, count + 1, random_state=0)[0][:, :-1]
        vectors *= (len(seen) / count) ** 0.5
    return vectors


def _association(counts: sparse.sparray) -> sparse.sparray:
    """A positive pointwise mutual information, weighted towards common contexts."""
    pairs = counts.tocoo(copy=True)
    tokens, contexts = pairs.sum(1)[pairs.row], pairs.sum(0) ** SMOOTHING
    ratios = pairs.data * contexts.sum() / (tokens * contexts[pairs.col])
    pairs.data = np.log1p(ratios) * contexts[pairs.col] ** 0.25
    return pairs
