"""The operations of the engine that a GPU runs as fused kernels. The eager forms here define them."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from steerableplex.actor.duplex.attention import Rows, attend_eagerly, store_eagerly
from steerableplex.actor.duplex.cache import LayerCache
from steerableplex.actor.duplex.layers import Norm, gate


def add_and_norm(x: Tensor, update: Tensor, norm: Norm) -> tuple[Tensor, Tensor]:
    """The sum, and the sum normalised."""
    x = x + update
    return x, norm(x)


@dataclass(frozen=True)
class Operations:
    """Kernels have no gradients, so training never goes through these."""

    store: Callable[[Tensor, Tensor, LayerCache, Rows], Tensor] = store_eagerly
    attend: Callable[[Tensor, LayerCache, Rows], Tensor] = attend_eagerly
    add_and_norm: Callable[[Tensor, Tensor, Norm], tuple[Tensor, Tensor]] = add_and_norm
    gate: Callable[[Tensor], Tensor] = gate
