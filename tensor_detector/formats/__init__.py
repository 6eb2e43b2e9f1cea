"""Image encodings, annotation files, bags and videos."""
