"""Say what limits a run's accuracy. Each kind of finding is one function of the evidence."""

from __future__ import annotations

import math

from path_tracker.analysis.checkup import WIRING, Outcome, Verdict
from path_tracker.analysis.findings import driving, localiser, steering
from path_tracker.analysis.findings.evidence import Evidence, Finding

MODEL_RULES = steering.RULES + localiser.RULES + driving.RULES
RAW_RULES = localiser.RAW_RULES  # they need no commands


def find(evidence: Evidence, verdicts: list[Verdict]) -> list[Finding]:
    """Return the findings, the costliest first."""
    wrong = [each for each in verdicts if each.outcome is Outcome.WRONG]
    found = [
        Finding(
            f'wrong_{each.subject}',
            math.inf,
            f'The check of the {each.subject} fails.',
            each.text,
            each.remedy,
        )
        for each in wrong
    ]
    if evidence.moving.any() and not any(each.subject in WIRING for each in wrong):
        rules = MODEL_RULES + RAW_RULES if len(evidence.log.commands.time) else RAW_RULES
        found += [each for rule in rules if (each := rule(evidence)) and each.cost > 0]
    return sorted(found, key=lambda each: -each.cost)
