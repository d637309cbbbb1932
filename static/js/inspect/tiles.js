// The geometry of a mosaic: which map lies where. The server lays it out; this only reads the result.
import { numbersOf } from "../stage/stage.js";

export class Mosaic {
  constructor(element) {
    const { mosaic, tiles, shape, maps, links, name } = element.dataset;
    Object.assign(this, { element, name, image: element.querySelector("image"), svg: element.ownerSVGElement });
    [this.layer, this.first, this.count, this.lanes] = numbersOf(mosaic);
    [this.x, this.y, this.across, this.down, this.width, this.height] = numbersOf(tiles);
    this.shape = numbersOf(shape);
    this.listed = maps && numbersOf(maps);
    this.links = links ? links.split(",").map(numbersOf) : [];
  }

  // The tiles in use: a last page may not fill them all.
  get filled() {
    return Math.min(this.count, this.shape[0] - this.first);
  }

  mapAt(slot) {
    return this.listed ? this.listed[slot] : this.first + slot;
  }

  slotOf(map) {
    const slot = this.listed ? this.listed.indexOf(map) : map - this.first;
    return slot >= 0 && slot < this.filled ? slot : null;
  }

  box(slot) {
    const { width, height } = this;
    return { x: this.x + (slot % this.lanes) * this.across, y: this.y + Math.floor(slot / this.lanes) * this.down, width, height };
  }

  // The middle cell of a tile's map, or the cell at a share of its height and width.
  cellOf(slot, down = 0.5, across = 0.5) {
    const within = [down, across].map((share, axis) => Math.min(this.shape[axis + 1] - 1, Math.floor(share * this.shape[axis + 1])));
    return this.shape.length === 3 ? [this.mapAt(slot), ...within] : [this.mapAt(slot)];
  }

  // The tile and the cell at a point of the picture.
  hit({ x, y }) {
    const [lane, row] = [Math.floor((x - this.x) / this.across), Math.floor((y - this.y) / this.down)];
    const slot = row * this.lanes + lane;
    if (lane < 0 || lane >= this.lanes || row < 0 || slot >= this.filled) return null;
    const box = this.box(slot);
    const [down, across] = [(y - box.y) / box.height, (x - box.x) / box.width];
    return down > 1.2 || across > 1.2 ? null : { mosaic: this, slot, cell: this.cellOf(slot, down, across) };
  }

  // The tile level with a height, in the first or the last lane.
  level(y, last) {
    const row = Math.max(0, Math.min(Math.ceil(this.filled / this.lanes) - 1, Math.floor((y - this.y) / this.down)));
    return Math.min(this.filled - 1, row * this.lanes + (last ? this.lanes - 1 : 0));
  }

  // For each layer that a map reads, the slots of the maps that it reads there.
  sources(map, mosaicOf) {
    return this.links.flatMap(([layer, first, count, per, span, offset]) => {
      const source = mosaicOf(layer);
      if (!source || map < first || map >= first + count) return [];
      const start = offset + ((Math.floor((map - first) / per) * span) % source.shape[0]);
      const slots = Array.from({ length: source.filled }, (_, slot) => slot);
      return [{ source, slots: slots.filter((slot) => source.mapAt(slot) >= start && source.mapAt(slot) < start + span) }];
    });
  }

  describe(slot) {
    const map = this.mapAt(slot);
    return this.shape.length === 3 ? `Map ${map}` : `Entry ${map}`;
  }
}
