"""From a point or a rough box to a mask."""
