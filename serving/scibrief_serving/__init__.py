"""Blurbs and links over HTTP, on Ray Serve. A Serve config names `scibrief_serving.app:build`."""
