"""The user-facing exception, and validators that raise it."""

from collections.abc import Iterable
from difflib import get_close_matches


class StylecapError(Exception):
    """Bad input or a missing requirement. The message names the cause and the remedy."""


class TrialPruned(Exception):
    """Stops the training of an Optuna trial. It is not a failure, and no stage is cached by it."""

    def __init__(self, step: int) -> None:
        super().__init__(step)
        self.step = step

    def __str__(self) -> str:
        return f"pruned at step {self.step}"


def build_unknown_name_error(kind: str, name: object, choices: Iterable[str]) -> StylecapError:
    """Build the error for a `name` that is not in `choices`, with suggestions."""
    valid_names = sorted(choices)
    message = f"Unknown {kind} {name!r}."
    if suggestions := get_close_matches(str(name), valid_names, n=3):
        message += f" Did you mean {' or '.join(suggestions)}?"
    if len(valid_names) <= 40:
        message += f" Choose from: {', '.join(valid_names)}."
    return StylecapError(message)


def check_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    """Raise `StylecapError` unless `name` is in `choices`. `kind` describes it in the message."""
    valid_names = list(choices)
    if name not in valid_names:
        raise build_unknown_name_error(kind, name, valid_names)


def check_number(
    key: str, value: object, low: float, high: float = float("inf"), *, integer: bool = False
) -> None:
    """Raise `StylecapError` unless `value` is a number in the closed range [`low`, `high`].

    Args:
        key: The config key, for the message.
        value: The value to validate. A bool is rejected.
        low: The minimum.
        high: The maximum.
        integer: Whether to require an integer.
    """
    allowed_types = int if integer else (int, float)
    if isinstance(value, bool) or not isinstance(value, allowed_types) or not low <= value <= high:
        range_text = f"of at least {low}" if high == float("inf") else f"from {low} to {high}"
        type_name = "whole number" if integer else "number"
        raise StylecapError(f"{key} is {value!r}. Give a {type_name} {range_text}.")
