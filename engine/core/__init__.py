"""Errors, files and the containers that the kernels share."""
