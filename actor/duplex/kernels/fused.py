"""The engine's operations as Triton kernels."""

from steerableplex.actor.duplex.kernels import attention, rowwise, store
from steerableplex.actor.duplex.operations import Operations

FUSED = Operations(store.store, attention.attend, rowwise.add_and_norm, rowwise.gate)
