"""From a video or capture to a context: readers, geometry, masks and fusion."""
