"""The request rate on hand-sized scenes, against a route that only validates and echoes."""

import asyncio
import statistics
import sys

import numpy as np

from tests.benchmarks.figures import Figure
from tests.benchmarks.load import request, request_rate
from tests.support.server import running_server

ECHO = [sys.executable, "-m", "uvicorn", "tests.benchmarks.echo:app", "--log-level", "warning"]
ROUNDS = 7


def conv_body(rng):
    given, weights, bias = (rng.integers(-3, 4, shape).tolist() for shape in ((2, 5, 5), (2, 2, 3, 3), 2))
    return {"input": given, "weights": weights, "bias": bias}


def measure():
    rng = np.random.default_rng()
    with running_server() as server, running_server(command=ECHO) as echo:
        # The two take turns, so that both meet the same noise.
        rounds = []
        for _ in range(ROUNDS):
            requests = [request("/api/v1/conv", body=conv_body(rng)) for _ in range(8000)]
            rounds.append([asyncio.run(request_rate(each.port, requests, 1)) for each in (server, echo)])
    share = statistics.median(100 * ours / theirs for ours, theirs in rounds)
    baseline = f"echo: {statistics.median(theirs for _, theirs in rounds):,.0f} a second"
    yield Figure("/conv, request rate", share, "%", baseline, at_least=40)
