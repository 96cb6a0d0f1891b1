"""Puts collscope's back end in Gloo's place, for `collscope record` and `exec`.

Those commands add the installed copy of this file to Python's path, and `import torch` calls it.
"""

import importlib.util
import sys
from pathlib import Path


def replace_gloo() -> None:
    import torch.distributed

    if not torch.distributed.is_available():
        return
    # The package of this same installation serves a program whose environment has none.
    if importlib.util.find_spec("collscope.torch" if "collscope" in sys.modules else "collscope") is None:
        sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
    from collscope.torch import substitution

    substitution.install()
