"""How every kernel is compiled.

numba's cache does not notice an edit to a function in another file, so a kernel only calls kernels of its own
module. Where the installation is read-only, numba keeps its cache in the user's cache folder.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning, since they signal divergence.
kernel: Callable[[Callable[..., Any]], Any] = njit(
    cache=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)
exact_kernel: Callable[[Callable[..., Any]], Any] = njit(cache=True, error_model="numpy")
