"""The spatial context: its values, its Parquet tables and the store that keeps them."""

from crossgate.context.model import (
    LIKELY,
    Appearance,
    Basis,
    ChunkAlignment,
    Context,
    Contract,
    Estimate,
    Given,
    Half,
    Instance,
    Kind,
    Observation,
    Provenance,
    Sighting,
    Verdict,
    Viewpoint,
)
from crossgate.context.store import Store
from crossgate.context.structure import Opening, Place, Room, Storey, Structure, Wall
from crossgate.context.tables import FORMAT_VERSION

__all__ = [
    "FORMAT_VERSION",
    "LIKELY",
    "Appearance",
    "Basis",
    "ChunkAlignment",
    "Context",
    "Contract",
    "Estimate",
    "Given",
    "Half",
    "Instance",
    "Kind",
    "Observation",
    "Opening",
    "Place",
    "Provenance",
    "Room",
    "Sighting",
    "Store",
    "Storey",
    "Structure",
    "Verdict",
    "Viewpoint",
    "Wall",
]
