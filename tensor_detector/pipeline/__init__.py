"""Teaching and the way of a frame, shared by the nodes, the command line and replay."""
