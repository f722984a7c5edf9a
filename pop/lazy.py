"""Names that a package exports, but imports only on use, since start-up time counts."""

from collections.abc import Callable, Mapping
from importlib import import_module


def exporter(package: str, exports: Mapping[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for `package`. `exports` has each submodule's names, parted by spaces."""
    homes = {name: home for home, names in exports.items() for name in names.split()}

    def export(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return export
