"""Images to tensors and crops to vectors, with the networks' weights."""
