"""A small PyTorch module, from the call to its first picture in a browser; and a check of a convolution.

Needs torch beside convlens.
"""

import time

import convlens
from tests.benchmarks.figures import Figure, median_ms
from tests.lab import students
from tests.support.server import chromium


def measure():
    import torch
    from torch import nn

    blocks = [
        (nn.Conv2d(*sizes, 3), nn.BatchNorm2d(sizes[1]), nn.ReLU(), nn.MaxPool2d(2))
        for sizes in ((1, 8), (8, 16))
    ]
    module = nn.Sequential(*blocks[0], *blocks[1], nn.Flatten(), nn.Linear(400, 10))
    with chromium() as browser:
        page = browser.new_page()

        def show():
            page.set_content(convlens.Scene(torch.rand(1, 28, 28), model=module)._repr_html_())
            page.frame_locator("iframe").locator("[data-stage] svg").first.wait_for()

        start, processor = time.perf_counter(), time.process_time()
        show()
        first, work = (
            (clock() - began) * 1000
            for clock, began in ((time.perf_counter, start), (time.process_time, processor))
        )
        baseline = f"{work:.0f} ms of it is Python's processor time"
        yield Figure("A 10-layer module on screen, the first time", first, "ms", baseline, at_most=1000)
        yield Figure("The same, later", median_ms(show, 3), "ms", at_most=1000)
    yield Figure(
        "check, naming two mistakes",
        median_ms(lambda: convlens.check(students.conv("bias_forgotten", "window_off")), 3),
        "ms",
    )
