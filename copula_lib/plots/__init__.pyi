from .bands import curve as curve
from .posterior import graph as graph
from .posterior import heat_map as heat_map
from .posterior import intervals as intervals
from .posterior import predictive_check as predictive_check
from .posterior import traces as traces
from .theme import save as save
from .theme import styled as styled
