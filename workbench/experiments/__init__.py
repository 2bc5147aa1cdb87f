"""Experiments: the speed and quality of several systems and searches on the same sentences."""

from workbench.experiments.comparison import Comparison, compare
from workbench.experiments.results import Experiment, Measurement, Run, Trial
from workbench.experiments.running import Plan, System, run_experiment, run_trials

__all__ = [
    "Comparison",
    "Experiment",
    "Measurement",
    "Plan",
    "Run",
    "System",
    "Trial",
    "compare",
    "run_experiment",
    "run_trials",
]
