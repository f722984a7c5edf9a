"""Pack options for `solve`, a user's own functions among them, for another process or machine."""

import pickle
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from attrs import asdict, fields_dict, has

from pop.errors import PopError, did_you_mean
from pop.experiments.configurations import Solver
from pop.model.action import Action
from pop.model.task import Task
from pop.search.options import Options
from pop.solve import solve

_OPTIONS = {"engine", "node_limit", *fields_dict(Options)} - {"seed", "start"}
_STAND_INS = {"flaws": "LCFR", "ranking": "UCPOP"}  # for the options that may be functions


def pack(name: str, options: Mapping[str, Any]) -> Solver:
    """Check the options of configuration `name`, so that a slip is not found once a run."""
    try:
        options = {"engine": "auto", **options}
        loaded = {key: _load(key, value) for key, value in options.items() if value is not None}
        stand_ins: dict[str, Any] = {k: v for k, v in _STAND_INS.items() if callable(loaded.get(k))}
        solve(Task([Action("a", eff="g")], init="", goal="g"), **loaded | stand_ins)
        pickled = _pickle(loaded)
    except PopError as error:
        raise PopError(f"configuration '{name}': {error}") from error
    search_path = tuple(str(Path(entry).absolute()) for entry in sys.path)
    return Solver(pickled, {"options": {k: _setting(v) for k, v in loaded.items()}}, search_path)


def _load(key: str, value: Any) -> Any:
    if key not in _OPTIONS:
        raise PopError(f"'{key}' cannot be set here{did_you_mean(key, _OPTIONS)}")
    if key in _STAND_INS and isinstance(value, str) and ":" in value:
        from pop.pocl.strategy import load_function

        return load_function(value)
    return value


def _pickle(options: Mapping[str, Any]) -> bytes:
    """Functions travel as code, since a worker may have none of the user's files."""
    functions = [getattr(value, "func", value) for value in options.values() if callable(value)]
    if not functions:
        return pickle.dumps(options)  # which a run loads sooner
    import cloudpickle

    names = {function.__module__ for function in functions} & sys.modules.keys()
    names -= cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name.partition(".")[0] != "pop"]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(options))
    except (pickle.PicklingError, TypeError) as error:
        raise PopError(f"its function cannot be sent to another process: {error}") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _setting(value: Any) -> Any:
    """An option in JSON. A function is its name and a digest, which changes when it is edited."""
    if callable(value):
        digest = sha256("\0".join(_contents(value, {})).encode()).hexdigest()[:12]
        return f"{getattr(value, '__name__', type(value).__name__)}#{digest}"
    return asdict(value) if has(type(value)) else value


def _contents(value: Any, seen: dict[int, Any]) -> Iterator[str]:
    """What a function's behaviour rests on, but not its place in a file or in memory."""
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield from sorted("\0".join(_contents(member, dict(seen))) for member in value)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that nothing else gets its id
        for part in _parts(value):
            yield from _contents(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, FunctionType | type) and _is_installed(value.__module__):
        return [value.__module__, value.__qualname__]
    match value:
        case CodeType():
            return [value.co_code, value.co_names, *value.co_consts]
        case FunctionType():
            names = _names(value.__code__)
            used = [value.__globals__.get(name) for name in names]
            used += [cell.cell_contents for cell in value.__closure__ or ()]
            own = [m for m in used if isinstance(m, ModuleType) and not _is_installed(m.__name__)]
            used += [vars(module).get(name) for module in own for name in names]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *used]
        case MethodType():
            return [value.__func__, value.__self__]
        case partial():
            return [value.func, value.args, value.keywords]
        case type():
            return [part for name, part in vars(value).items() if callable(part) or name[0] != "_"]
        case Mapping():
            return list(value.items())
        case list() | tuple():
            return list(value)
    state = asdict(value, recurse=False) if has(type(value)) else getattr(value, "__dict__", None)
    return [type(value), state]


def _names(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for nested in inner for name in _names(nested))]


def _is_installed(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    library = package == "pop" or package in sys.stdlib_module_names or "site-packages" in path
    return library and package != "__main__"
