"""Users' corrections. They lie beside a context, and are applied each time that it is used."""

from crossgate.correcting.applying import Correction
from crossgate.correcting.storage import correct, corrected, load_corrected

__all__ = ["Correction", "correct", "corrected", "load_corrected"]
