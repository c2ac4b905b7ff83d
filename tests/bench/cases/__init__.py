"""The benchmarks. Each module lists functions in CASES that take a function for scaling counts."""

import importlib
import pkgutil

CASES = {
    case.__name__: case
    for module in pkgutil.iter_modules(__path__)
    for case in importlib.import_module(f"{__name__}.{module.name}").CASES
}
