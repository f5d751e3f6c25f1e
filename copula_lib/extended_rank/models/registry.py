"""The models, by the names that saved posteriors give them."""

from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.models.factor import FactorModel
from copula_lib.extended_rank.models.hoff import HoffModel
from copula_lib.extended_rank.models.learnt import LearntModel
from copula_lib.extended_rank.models.sparse import SparseModel

MODELS: dict[str, type[Model]] = {
    "learnt": LearntModel,
    "hoff": HoffModel,
    "factor": FactorModel,
    "sparse": SparseModel,
}
