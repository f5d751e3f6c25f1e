import numpy as np

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.ranks.levels import sort_levels


def ordering_of(columns, background=None):
    return Ordering.of([sort_levels(np.asarray(each, float)) for each in columns], background)


def start(values, model, rng, moves=True, collapse=False, background=None):
    chain = Chain.start(ordering_of(values.T, background), model, rng, moves)
    chain.climb()
    chain.settle()
    if collapse and (model.collapses or background):
        chain.latents.collapsed[:] = np.diff(chain.ordering.offsets) <= 5
    return chain
