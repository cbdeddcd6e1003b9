"""The Ray layer: the only part of the library that imports Ray."""
