// Holds one layer's frames, and fetches those around the cursor before they are needed.
const BEHIND = 4;
const AHEAD = 14;
const LARGEST_BATCH = 64;
const MOST_KEPT = 600;

export class Frames {
  #held = new Map();
  #fetching = false;
  #wanted = null;

  constructor(walk, host, onArrival) {
    Object.assign(this, { walk, host, onArrival });
    this.#add(walk.batch);
  }

  get(position) {
    return this.#held.get(position);
  }

  // One request runs at a time and the latest wish wins, so a fast pointer builds no queue.
  want(position, { behind = BEHIND, ahead = AHEAD } = {}) {
    this.#wanted = { position, behind, ahead };
    if (!this.#fetching && this.walk.framesUrl) this.#fetch();
  }

  close() {
    this.#wanted = null;
    this.onArrival = () => {};
  }

  #missing() {
    if (!this.#wanted) return null;
    const { position, behind, ahead } = this.#wanted;
    const { first, last } = this.walk;
    // Each fetch goes twice as far as needed, so that steps come in batches.
    for (let at = position; at <= Math.min(last, position + ahead); at++) {
      if (!this.#held.has(at)) return [at, Math.min(last, position + 2 * ahead, at + LARGEST_BATCH - 1)];
    }
    for (let at = position; at >= Math.max(first, position - behind); at--) {
      if (this.#held.has(at)) continue;
      // Only as far back as the gap goes: a server may send just the start of a batch.
      let start = at;
      while (start > Math.max(first, position - 3 * behind, at - LARGEST_BATCH + 1) && !this.#held.has(start - 1)) start--;
      return [start, at];
    }
    return null;
  }

  async #fetch() {
    this.#fetching = true;
    try {
      for (let range; (range = this.#missing()); ) {
        const [start, end] = range;
        const base = this.#held.get(start - 1) ?? this.#held.get(end + 1) ?? [...this.#held.values()].at(-1);
        const batch = await this.host.frames(`${this.walk.framesUrl}&start=${start}&count=${end - start + 1}&base=${base.at}`);
        if (!batch?.frames.length) return;
        this.#add(batch, base);
        this.onArrival();
      }
    } finally {
      this.#fetching = false;
    }
  }

  #add({ pieces, frames }, base) {
    for (const frame of frames) {
      const markup = (index, slot) => (Array.isArray(index) ? index.map(markup) : (pieces[index] ?? base.pieces[slot]));
      this.#held.set(frame.at, { ...frame, pieces: frame.pieces.map(markup) });
    }
    if (!this.walk.framesUrl) return;
    for (const position of this.#held.keys()) {
      if (this.#held.size <= MOST_KEPT) break;
      this.#held.delete(position);
    }
  }
}
