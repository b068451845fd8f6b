"""The one setting that turns off the safeguards which Estima adds to a published algorithm."""

from dataclasses import dataclass, field
from typing import Any

from estima._core.errors import SettingError, flag


@dataclass(frozen=True)
class PlainRule:
    # A run file knows its algorithm by `repr`, which shows the settings that this one stands for.
    textbook: bool = field(default=False, kw_only=True, repr=False)

    def take_plain_rule(self, **settings: Any) -> None:
        """With `textbook=True`, these settings replace the defaults."""
        if not flag("textbook", self.textbook):
            return
        for name, plain in settings.items():
            if (given := getattr(self, name)) not in (plain, getattr(type(self), name)):
                raise SettingError(f"textbook=True means {name}={plain}, not {given!r}")
            object.__setattr__(self, name, plain)
