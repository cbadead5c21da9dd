"""Note which options a bot asks for, so that the referee can point out one that is misspelt. It is not public."""

from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any

OPTIONS_VARIABLE = "ELEVATORS_OPTIONS"


class Asked:
    """What this process has done with its options."""

    def __init__(self) -> None:
        self.names: set[object] = set()
        self.has_a_dict = self.took_all = False

    @property
    def may_have_read_any(self) -> bool:
        """A dict that nobody asks for a name may have gone to compiled code, which can read it unseen."""
        return self.took_all or (self.has_a_dict and not self.names)


asked = Asked()


class NotingDict(dict[str, Any]):
    """With an `__iter__` of its own, CPython takes `keys()` for `**`, `|`, `update` and every kind of copy."""

    __slots__ = ()

    def __getitem__(self, name: str) -> Any:
        asked.names.add(name)
        return dict.__getitem__(self, name)

    def __contains__(self, name: object) -> bool:
        asked.names.add(name)
        return dict.__contains__(self, name)

    def get(self, name: str, default: Any = None, /) -> Any:
        asked.names.add(name)
        return dict.get(self, name, default)

    def setdefault(self, name: str, default: Any = None, /) -> Any:
        asked.names.add(name)
        return dict.setdefault(self, name, default)

    def pop(self, name: str, /, *default: Any) -> Any:
        asked.names.add(name)
        return dict.pop(self, name, *default)

    def _whole(self) -> dict[str, Any]:
        asked.took_all = True
        return super()  # type: ignore[return-value]

    def __iter__(self) -> Iterator[str]:
        return self._whole().__iter__()

    def __reversed__(self) -> Iterator[str]:
        return self._whole().__reversed__()

    def keys(self) -> KeysView[str]:  # type: ignore[override]
        return self._whole().keys()

    def values(self) -> ValuesView[Any]:  # type: ignore[override]
        return self._whole().values()

    def items(self) -> ItemsView[str, Any]:  # type: ignore[override]
        return self._whole().items()

    def popitem(self) -> tuple[str, Any]:
        return self._whole().popitem()

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)
