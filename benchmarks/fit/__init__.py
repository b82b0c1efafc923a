"""Remake the weights that crossgate ships."""
