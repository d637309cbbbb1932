"""Runs every benchmark, or those named, and prints a Markdown table: python -m tests.benchmarks [page …]"""

import importlib
import sys
from pathlib import Path

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
missed = 0
for name in names:
    print(f"\n### {name}\n\n| Measure | Result | Baseline | Target |\n|---|---|---|---|", flush=True)
    for figure in importlib.import_module(f"tests.benchmarks.bench_{name}").measure():
        bounds = (("≤", figure.at_most), ("≥", figure.at_least))
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        result = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
        verdict = "" if figure.met else " **missed**"
        print(
            f"| {figure.name} | {result} {figure.unit} | {figure.baseline} | {target}{verdict} |", flush=True
        )
        missed += not figure.met
sys.exit(1 if missed else 0)
