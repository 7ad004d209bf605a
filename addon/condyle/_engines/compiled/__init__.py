"""The engine on Numba. Its kernels allocate nothing: `layout.py` and `scratch.py` build all their arrays."""

from .engine import CompiledEngine

__all__ = ["CompiledEngine"]
