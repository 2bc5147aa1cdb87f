"""Training a project from a corpus."""

from workbench.training.pipeline import Trained, train

__all__ = ["Trained", "train"]
