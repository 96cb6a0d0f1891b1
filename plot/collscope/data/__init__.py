"""Reads run directories into frames, and chooses cases from them."""
