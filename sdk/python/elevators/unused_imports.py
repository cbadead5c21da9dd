"""Keep a library from loading modules that it imports at its top and that a bot's stream never uses."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    """Loads the real module as soon as anything is asked of it."""

    def __getattr__(self, name: str) -> Any:
        self._withdraw()
        return getattr(importlib.import_module(self.__name__), name)

    def _withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def postponing(*names: str) -> Iterator[None]:
    """Within the block, an import of one of these gets a stand-in. Any later import gets the real module.

    `importlib.util.LazyLoader` would not do: the `import` statement itself makes its modules load.
    """
    stand_ins = {name: _StandIn(name) for name in names if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for stand_in in stand_ins.values():
            stand_in._withdraw()
