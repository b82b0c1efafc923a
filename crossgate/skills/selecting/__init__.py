"""Finding the objects that a noun phrase means, in many samples of how the scene may be."""
