import numpy as np

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.latents.state import Ordering
from copula_lib.ranks.levels import sort_levels


def start(values, model, rng, moves=True, collapse=False, background=None):
    chain = Chain.start(
        Ordering.of([sort_levels(each) for each in values.T], background), model, rng, moves
    )
    chain.climb()
    chain.settle()
    if collapse and (model.collapses or background):
        chain.latents.collapsed[:] = np.diff(chain.ordering.offsets) <= 5
    return chain
