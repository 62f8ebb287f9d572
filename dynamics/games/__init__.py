"""Games: payoff tables, the online setting, a catalog, and files."""

from . import catalog as catalog
