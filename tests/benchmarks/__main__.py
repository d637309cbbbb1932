"""Runs every benchmark, or those named, and prints Markdown tables: python -m tests.benchmarks [page …]"""

import importlib
import sys
import traceback
from pathlib import Path


def row(figure):
    bounds = (("≤", figure.at_most), ("≥", figure.at_least))
    target = " ".join(f"{sign} {bound:.3g}" for sign, bound in bounds if bound is not None)
    result = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
    verdict = "" if figure.met else " **missed**"
    return f"| {figure.name} | {result} {figure.unit} | {figure.baseline} | {target}{verdict} |"


def passes(name):
    print(
        f"\n## {name.capitalize()}\n\n| Measure | Result | Baseline | Target |\n|---|---|---|---|", flush=True
    )
    met = True
    try:
        for figure in importlib.import_module(f"tests.benchmarks.bench_{name}").measure():
            print(row(figure), flush=True)
            met &= figure.met
    except Exception:
        # One benchmark's fault, such as a missing PyTorch, should not cost the figures of the rest.
        traceback.print_exc()
        return False
    return met


if __name__ == "__main__":
    every = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    results = [passes(name) for name in sys.argv[1:] or every]
    sys.exit(0 if all(results) else 1)
