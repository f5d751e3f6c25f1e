from .extended_rank.fit import rank_likelihood as rank_likelihood
from .families.registry import family as family
from .frequentist.mixed import mixed_correlation as mixed_correlation
from .frequentist.polychoric import polychoric as polychoric
from .frequentist.polyserial import polyserial as polyserial
from .frequentist.pseudo_likelihood import pseudo_likelihood as pseudo_likelihood
from .margins.registry import margin as margin
from .margins.sampling import sample as sample

__version__: str
