"""Error analysis of a system's output, and its comparison with a baseline."""

from workbench.analysis.diagnosis import CAUSE_TITLES, Diagnosis, diagnose_sentence
from workbench.analysis.outputs import SystemOutput, read_outputs
from workbench.analysis.reports import write_analysis
from workbench.analysis.scoring import Analysis, analyze
from workbench.analysis.sentences import SentenceAnalysis

__all__ = [
    "CAUSE_TITLES",
    "Analysis",
    "Diagnosis",
    "SentenceAnalysis",
    "SystemOutput",
    "analyze",
    "diagnose_sentence",
    "read_outputs",
    "write_analysis",
]
