"""Errors whose message is one line for the user: the cause, then the fix."""


class HintsightError(Exception):
    pass


class InputError(HintsightError, ValueError):
    """A review, file or option cannot be used as it is."""


class LimitError(InputError):
    """An input is past a stated limit."""


class ChoiceError(InputError):
    """The user must pick one of `choices` for the parameter named `option`."""

    def __init__(self, message: str, option: str, choices: list[str]) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices


class ModelError(HintsightError):
    """A model cannot be found, fetched or loaded."""


class OutOfMemoryError(ModelError):
    """A model does not fit. Another one, or another device, may."""
