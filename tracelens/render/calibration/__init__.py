"""The judge report as a document."""

from tracelens.render.calibration.criterion import criterion_section
from tracelens.render.calibration.opening import cautions, legend, opening
from tracelens.render.document import Document
from tracelens.reports.calibration import Calibration

__all__ = ["calibration_document", "cautions"]


def calibration_document(report: Calibration) -> Document:
    document = opening(report)
    for criterion in report.criteria:
        document += criterion_section(criterion, report)
    return document + legend(report)
