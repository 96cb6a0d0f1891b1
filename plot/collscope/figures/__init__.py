"""Draws the figures and tables of `collscope plot`."""
