"""Learning dynamics of finite games in continuous time.

A learner is scores, a choice map and feedback: ``y' = v(x)``, ``x = eps/n + (1 - eps) Q(y)``.
The public names are listed in ``__init__.pyi``, and each loads when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
