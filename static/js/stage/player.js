// The one cursor: layer, cell and beat. Keys, pointer, scrubber, play and the address all go through it.
import { Frames } from "./frames.js";
import { Stage } from "./stage.js";

const BEAT_MS = 750;
const TOUR_MS = 400;
// From this speed on, play moves by whole landings.
const WHOLE_LANDINGS = 10;
// As in walk.css. In quicker moves the window would trail behind its numbers, so it jumps.
const GLIDE_MS = 220;

class Player extends EventTarget {
  walk = null;
  playing = false;
  speed = 1;
  // Shows every landing as it is before its first result, so that a room can predict.
  concealed = false;
  // Moves asked for while another layer is on its way.
  #queued = null;
  // Where the cursor is while a pointer previews another landing.
  #kept = null;
  #movedAt = -Infinity;
  #timer;

  // What surrounds the player: open(address) shows another layer and then calls mount();
  // frames(url) resolves to a batch, or to nothing if there will be none;
  // refit(space) draws the same landing for another space, and says whether it will.
  host = null;

  // Takes over the stage that is in the document now, if there is one.
  // Given a walk of the same layer with other numbers, it keeps the stage and repaints it.
  mount(walk) {
    const element = document.querySelector("[data-stage]");
    const queued = this.#queued ?? [];
    this.#queued = this.#kept = null;
    this.frames?.close();
    this.walk = walk ?? (element && JSON.parse(document.getElementById("walk-data").textContent));
    if (!this.walk) return this.pause();
    this.position = this.walk.position;
    this.beat = this.walk.beat;
    this.frames = new Frames(this.walk, this.host, () => this.#waiting && this.frame && this.show());
    if (walk) this.stage.svg.setAttribute("viewBox", `0 0 ${walk.size.join(" ")}`);
    else this.stage = new Stage(element, this.walk, this.frame);
    this.dispatchEvent(new CustomEvent("mount", { detail: { kept: Boolean(walk) } }));
    this.show();
    if (!this.walk.tour) this.frames.want(this.position);
    for (const move of queued) this.inTurn(move);
  }

  get frame() {
    return this.frames.get(this.position);
  }

  get lastBeat() {
    return this.walk.beats - 1;
  }

  get shownBeat() {
    return this.concealed ? 0 : this.beat;
  }

  get perMap() {
    const { shape } = this.walk;
    return shape.length > 1 ? shape.at(-2) * shape.at(-1) : shape[0];
  }

  get cell() {
    return this.cellAt(this.position);
  }

  // `position`, `cell` and `beat` are what the stage shows. This is what addresses and links keep: never a preview.
  get cursor() {
    const { position, beat } = this.#kept ?? this;
    return { position, beat, cell: this.cellAt(position) };
  }

  // A walk with a `tour` plays round those landings, whose frames came with it, and leaves the address alone.
  get touring() {
    return this.playing && Boolean(this.walk?.tour);
  }

  get previewing() {
    return this.#kept !== null;
  }

  // True from asking for another layer until it is on the stage.
  get travelling() {
    return this.#queued !== null;
  }

  get #waiting() {
    return this.stage.element.classList.contains("waiting");
  }

  cellAt(position) {
    const cell = [];
    for (const size of [...this.walk.shape].reverse()) {
      cell.unshift(position % size);
      position = Math.floor(position / size);
    }
    return cell;
  }

  #spot(position) {
    const within = position % this.perMap;
    return [Math.floor(within / this.walk.columns), within % this.walk.columns];
  }

  // `pointing` follows the scrubber: no glide, and no frames fetched beyond the one needed.
  go(position, beat = this.lastBeat, { pointing = false } = {}) {
    position = Math.max(this.walk.first, Math.min(this.walk.last, position));
    beat = Math.max(this.walk.firstBeat, beat);
    if (position === this.position && beat === this.beat && !this.#kept) return;
    this.#kept = null;
    const unfold = position === this.position && beat === this.beat + 1 && !this.concealed;
    this.position = position;
    this.beat = beat;
    const hurried = this.playing && this.speed >= WHOLE_LANDINGS;
    const glide = !pointing && performance.now() > this.#movedAt + GLIDE_MS;
    this.#movedAt = performance.now();
    this.show({ glide, unfold });
    this.frames.want(position, pointing || this.touring ? { behind: 0, ahead: 0 } : hurried ? { ahead: 24 } : {});
    this.dispatchEvent(new CustomEvent("move", { detail: { pointing } }));
  }

  // Shows a landing without moving the cursor there. Null goes back to the cursor.
  preview(position) {
    if (position === null ? !this.#kept : position === this.position) return;
    const { cursor } = this;
    this.#kept = position === null || position === cursor.position ? null : cursor;
    [this.position, this.beat] = this.#kept ? [position, this.lastBeat] : [cursor.position, cursor.beat];
    this.show();
    this.frames.want(this.position, { behind: 0, ahead: 0 });
  }

  // Makes a move now or, if another layer is on its way, when that has come.
  inTurn(move) {
    if (!this.#queued) return move();
    this.#queued.push(move);
    return true;
  }

  show({ glide = false, unfold = false } = {}) {
    const { element } = this.stage;
    element.dataset.cell = this.cell.join(",");
    element.dataset.beat = this.beat;
    this.stage.paint(this.frame, this.#spot(this.position), this.shownBeat, { glide, unfold });
    this.dispatchEvent(new Event("show"));
  }

  // One whole landing, on into the next map and the next layer. False at the very end.
  step(direction, beat) {
    if (this.#queued) return this.inTurn(() => this.step(direction, beat));
    const position = this.position + direction;
    if (position >= this.walk.first && position <= this.walk.last) {
      this.go(position, beat);
      return true;
    }
    return this.open(direction < 0 ? this.walk.before : this.walk.after, beat);
  }

  stepBeat(direction) {
    if (this.#queued) return this.inTurn(() => this.stepBeat(direction));
    const beat = this.beat + direction;
    if (beat < this.walk.firstBeat || beat > this.lastBeat) return this.step(direction, direction > 0 ? 0 : undefined);
    this.go(this.position, beat);
    return true;
  }

  open(address, beat) {
    if (!address) return false;
    this.#queued ??= [];
    this.host.open(address, beat);
    return true;
  }

  // For a host whose `open` came to nothing.
  stay() {
    this.#queued = null;
  }

  play() {
    this.#setPlaying(true);
    if (!this.touring && this.position === this.walk.last && this.beat === this.lastBeat && !this.walk.after) this.go(this.walk.first, 0);
    else this.#advance();
    this.#schedule();
  }

  pause() {
    clearTimeout(this.#timer);
    this.#setPlaying(false);
  }

  #setPlaying(playing) {
    if (playing === this.playing) return;
    this.playing = playing;
    this.dispatchEvent(new Event("playing"));
  }

  #schedule() {
    const rests = this.speed >= WHOLE_LANDINGS || this.beat === this.lastBeat;
    // A tour lingers on the finished map.
    const wait = this.touring ? TOUR_MS * (this.position === this.walk.tour.at(-1) ? 7 : 1) : BEAT_MS * (rests ? 2 : 1);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.#advance() ? this.#schedule() : this.pause()), wait / this.speed);
  }

  // Play waits for the network rather than run ahead of its numbers.
  #advance() {
    if (this.#queued || !this.frame) return true;
    if (!this.touring) return this.speed >= WHOLE_LANDINGS ? this.step(1) : this.stepBeat(1);
    this.go(this.walk.tour.find((stop) => stop > this.position) ?? this.walk.tour[0]);
    return true;
  }
}

export const player = new Player();
