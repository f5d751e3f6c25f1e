from .approximate.bcel import bcel as bcel
from .approximate.dependence import dependence as dependence
from .approximate.draws import Draws as Draws
from .approximate.empirical import EmpiricalLikelihood as EmpiricalLikelihood
from .approximate.empirical import empirical_likelihood as empirical_likelihood
from .approximate.rejection import rejection_abc as rejection_abc
from .conditional.curve import Curve as Curve
from .conditional.fit import conditional_dependence as conditional_dependence
from .extended_rank.fit import rank_likelihood as rank_likelihood
from .extended_rank.posterior import RankPosterior as RankPosterior
from .families.registry import family as family
from .frequentist.estimate import Estimate as Estimate
from .frequentist.mixed import MixedCorrelation as MixedCorrelation
from .frequentist.mixed import mixed_correlation as mixed_correlation
from .frequentist.polychoric import polychoric as polychoric
from .frequentist.polyserial import polyserial as polyserial
from .frequentist.pseudo_likelihood import pseudo_likelihood as pseudo_likelihood
from .margins.registry import margin as margin
from .margins.sampling import sample as sample
from .numerics.checks import ConvergenceWarning as ConvergenceWarning
from .result import Result as Result
from .tables.posteriors import load_posterior as load_posterior
from .tables.posteriors import save_posterior as save_posterior
from .tables.reading import dataset as dataset
from .tables.reading import read_table as read_table

__version__: str
