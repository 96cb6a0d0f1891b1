"""Puts collscope's back end in Gloo's place, for `collscope record` and `exec`.

Those commands add the installed copy of this file to Python's path, and `import torch` calls it.
"""

import sys
from pathlib import Path


def replace_gloo() -> None:
    import torch.distributed

    if not torch.distributed.is_available():
        return
    # The package must be of the same installation as the C library.
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
    from collscope.torch import substitution

    substitution.install()
