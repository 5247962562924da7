"""Matching score names across runs, and choosing the score to lead with."""

import re
from collections.abc import Collection, Sequence

from stylecap.data.example import FACTUAL
from stylecap.reports.record import RunRecord

_HEADLINE_METRICS = ("style_joint", "cider", "sari", "bleu", "bleu4", "average_precision")
_HIGHER_IS_BETTER = re.compile(
    r"bleu\d?|meteor|rouge_l|cider|spice(_dep)?|chrf|sari(_legacy)?|(ref)?clipscore|bertscore|"
    r"(term_|average_|oracle_)?(precision|recall)\d*|meaning|fluency|style_joint"
)
_LOWER_IS_BETTER = re.compile(r"ter|invented|lost|chair_[si]|stock_phrase")


def get_metric_direction(name: str) -> int:
    """Return 1 if a higher score is better, -1 if a lower one is, and 0 if neither is."""
    metric = name.rpartition("/")[2]
    if _HIGHER_IS_BETTER.fullmatch(metric):
        return 1
    return -1 if _LOWER_IS_BETTER.fullmatch(metric) else 0


def select_headline_metric(metrics: Collection[str], objective: str | None) -> str | None:
    """Return the metric of `objective` if it is in `metrics`, or else a conventional one."""
    candidates = [(objective or "").rpartition("/")[2], *_HEADLINE_METRICS, *metrics]
    return next((metric for metric in candidates if metric in metrics), None)


def split_score_name(record: RunRecord, name: str) -> tuple[str, str]:
    """Return the group (style or test set) and the metric. A run with one group omits it."""
    group, _, metric = name.rpartition("/")
    return group or next(iter(record.metrics.get("counts") or [FACTUAL])), metric


def align_score_names(records: Sequence[RunRecord]) -> list[dict[str, str]]:
    """Return each record's score names by table column.

    `cider` and `factual/cider` share the column `cider`. If the records already name their
    scores consistently, the columns keep those names.
    """
    aligned: list[dict[str, str]] = []
    for record in records:
        aligned.append({})
        for name in record.metrics["scores"]:
            group, metric = split_score_name(record, name)
            aligned[-1][metric if group == FACTUAL else f"{group}/{metric}"] = name
    pairs = {pair for names in aligned for pair in names.items()}
    if len(pairs) == len({column for column, _ in pairs}) == len({name for _, name in pairs}):
        return [{name: name for name in names.values()} for names in aligned]
    return aligned
