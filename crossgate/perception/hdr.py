"""HDR frames as the ordinary pictures that models were trained on, by ITU-R BT.2100."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

PQ, HLG = 16, 18
"""FFmpeg's numbers for the two transfer curves."""

# BT.2408's white of a sheet of paper, which an ordinary picture shows as its own white.
_WHITE_NITS = 203.0
_HLG_PEAK_NITS, _HLG_GAMMA = 1000.0, 1.2
_KNEE = 0.6
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT709_FROM_BT2020 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(rgb: NDArray[np.uint16], curve: int) -> NDArray[np.uint8]:
    light = _light_by_code(curve)[rgb]
    if curve == HLG:
        light *= _HLG_PEAK_NITS * (light @ _LUMINANCE)[..., None] ** (_HLG_GAMMA - 1)
    light = np.maximum(light @ _BT709_FROM_BT2020.T / _WHITE_NITS, 0)
    # Highlights roll off by their brightest channel, which keeps their hue.
    peak = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    light *= (_KNEE + (1 - _KNEE) * (peak - _KNEE) / (peak + 1 - 2 * _KNEE)) / peak
    srgb = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * srgb), np.uint8)


@cache
def _light_by_code(curve: int) -> NDArray[np.float32]:
    """Nits for PQ. For HLG, the scene's light from 0 to 1."""
    signal = np.linspace(0, 1, 2**16)
    if curve == PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper)
    return np.asarray(light, np.float32)
