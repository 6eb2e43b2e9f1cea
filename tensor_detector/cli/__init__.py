"""The tensor-detector command."""
