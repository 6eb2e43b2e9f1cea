"""A demo that needs no camera: real nodes, fed by a simulated one."""
