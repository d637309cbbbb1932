"""Every size limit. Each can be set with a CONVLENS_MAX_* variable."""

from pydantic import PositiveInt

from convlens.environment import FromEnvironment
from convlens.errors import SceneError

MEGABYTE = 1_000_000


class Limits(FromEnvironment):
    prefix = "CONVLENS_MAX_"

    body_bytes: PositiveInt = 16 * MEGABYTE
    nesting: PositiveInt = 64
    link_bytes: PositiveInt = 1 * MEGABYTE
    layers: PositiveInt = 1000
    side: PositiveInt = 4096
    cells: PositiveInt = 64_000_000
    weights: PositiveInt = 64_000_000
    work: PositiveInt = 30_000_000_000
    reply_numbers: PositiveInt = 8_000_000
    pasted_rows: PositiveInt = 100_000
    edited_numbers: PositiveInt = 2_000_000
    image_pixels: PositiveInt = 64_000_000
    model_bytes: PositiveInt = 256 * MEGABYTE
    model_nodes: PositiveInt = 5000
    training_steps: PositiveInt = 20_000
    training_work: PositiveInt = 250_000_000_000
    occlusion_work: PositiveInt = 1_000_000_000_000
    gallery_work: PositiveInt = 3_000_000_000_000
    frames: PositiveInt = 5000
    questions: PositiveInt = 4000
    store_bytes: PositiveInt = 2000 * MEGABYTE
    cache_bytes: PositiveInt = 600 * MEGABYTE
    queue: PositiveInt = 16
    export_queue: PositiveInt = 64
    page_queue: PositiveInt = 1000
    rooms: PositiveInt = 20_000
    room_questions: PositiveInt = 1000
    room_bytes: PositiveInt = 500 * MEGABYTE
    listeners: PositiveInt = 5000
    voters: PositiveInt = 10_000

    def require(self, limit: str, amount: int, claim: str) -> None:
        """Refuse an amount past a limit. `claim` says what was asked, with {} for the amount."""
        allowed = getattr(self, limit)
        if amount > allowed:
            asked = claim.replace("{}", f"{amount:,}")
            raise SceneError(f"{asked}, and the limit is {allowed:,} (CONVLENS_MAX_{limit.upper()})")


LIMITS = Limits()
