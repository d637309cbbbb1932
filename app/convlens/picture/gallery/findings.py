"""The slow work behind a gallery, kept with the run: the search for patches, and the grown pictures."""

from typing import NamedTuple

import numpy as np

from convlens.engine.ascent import STEPS, Ascent
from convlens.engine.layer import Cell
from convlens.engine.patches import crop_of, extents_at, peaks
from convlens.engine.run import Run
from convlens.limits import LIMITS
from convlens.picture.gallery.samples import Samples
from convlens.picture.slow import Resumable
from convlens.scene.tensor import Array

MOST_PATCHES = 8
# A long edge would otherwise fill the gallery alone.
_FROM_ONE_SAMPLE = 2
# A sample that differs from the input by less than this share is the same picture.
_ALIKE = 0.05
# A step runs forwards and then backwards, which costs twice as much.
_RUNS_IN_A_STEP = 3


class Patch(NamedTuple):
    value: float
    # None for the scene's own input.
    sample: int | None
    cell: Cell


class Search(Resumable):
    """One run for each sample, as far as the layer, which serves all its filters."""

    def __init__(self, run: Run, index: int) -> None:
        self.samples, self.network = Samples(run), run.network.up_to(index)
        self.extents = extents_at(self.network, index)
        self._own, self._own_maps = run.input, run.values(index)
        self._found: dict[int | None, tuple[Array, Array]] = {}
        work = self.samples.count * self.network.work
        LIMITS.require("gallery_work", work, "searching the sample pictures would take {} multiply-adds")
        super().__init__(1 + self.samples.count)

    @classmethod
    def of(cls, run: Run, index: int) -> "Search":
        key = f"patches {index}"
        search: Search = run.derived.get(key) or run.derived.setdefault(key, cls(run, index))
        return search

    def do_part(self, number: int) -> None:
        if not number:
            most = _FROM_ONE_SAMPLE if self.samples.count else MOST_PATCHES
            self._found[None] = peaks(self._own_maps, self.extents, most)
            return
        given = self.samples.input(number - 1)
        own, other = self.samples.shades(self._own), self.samples.shades(given)
        if np.abs(own - other).sum() >= _ALIKE * other.sum():
            run = Run(self.network.copy(), given.astype(self._own.dtype))
            run.network.require_whole()
            self._found[number - 1] = peaks(run.outputs[-1], self.extents, _FROM_ONE_SAMPLE)

    def patches(self, number: int) -> list[Patch]:
        """A filter's strongest, in order."""
        self.finish()
        columns = self._own_maps.shape[2]
        found = [
            Patch(value + 0.0, sample, (number, *divmod(position, columns)))
            for sample, (values, positions) in self._found.items()
            for value, position in zip(values[number].tolist(), positions[number].tolist(), strict=True)
            if value > -np.inf
        ]
        return sorted(found, key=lambda patch: -patch.value)[:MOST_PATCHES]

    def most_patches(self) -> int:
        """For any one filter. A small input alone has room for few."""
        self.finish()
        counts = np.isfinite(np.hstack([values for values, _ in self._found.values()])).sum(axis=1)
        return min(MOST_PATCHES, int(counts.max()))

    def pixels(self, patches: list[Patch]) -> list[Array]:
        """Each one's receptive field, as far as it lies inside its picture."""
        samples = self.samples
        pictures = {
            sample: samples.pixels(samples.shades(self._own if sample is None else samples.input(sample)))
            for sample in {patch.sample for patch in patches}
        }
        return [pictures[patch.sample][..., *crop_of(self.extents, *patch.cell[1:])] for patch in patches]


class Growth(Resumable):
    """Once it is done, it keeps only `pixels`, and the filter's value `before` and `after`."""

    pixels: Array
    before: float
    after: float

    def __init__(self, run: Run, index: int, number: int) -> None:
        self._samples = samples = Samples(run)
        self._ascent = Ascent(run.network, index, number, samples.black, samples.white, samples.blank)
        work = STEPS * _RUNS_IN_A_STEP * self._ascent.network.work
        LIMITS.require("gallery_work", work, "growing this filter's picture would take {} multiply-adds")
        super().__init__(STEPS)

    @classmethod
    def of(cls, run: Run, index: int, number: int) -> "Growth":
        key = f"growth {index} {number}"
        growth: Growth = run.derived.get(key) or run.derived.setdefault(key, cls(run, index, number))
        return growth

    def do_part(self, number: int) -> None:
        ascent = self._ascent
        if not number:
            self.before = ascent.activation()
        ascent.climb(number)
        if number == STEPS - 1:
            self.after = ascent.activation()
            self.pixels = self._samples.pixels(ascent.picture[:, *ascent.crop])
            del self._ascent
