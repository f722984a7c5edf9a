"""Makes a checkout's top-level folders importable under the names that they install as."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path


def load_folder(name: str) -> None:
    """Replace the module `pop.FOLDER`, which is being imported, by the package in `FOLDER/`."""
    folder = Path(__file__).parent.parent / name.removeprefix("pop.")
    spec = spec_from_file_location(name, folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = package = module_from_spec(spec)
    spec.loader.exec_module(package)
