"""Read and compare machine-learning checkpoints without their framework.

A path is anything that `ckpt` takes, including a URL. Results are the objects that `ckpt` prints
with `--json`.
"""

from ckptscope._checkpoint import Checkpoint, Tensor, open
from ckptscope._commands import diff, drift, history, scan
from ckptscope._core import Error, version

__version__ = version
__all__ = ["Checkpoint", "Error", "Tensor", "diff", "drift", "history", "open", "scan"]
