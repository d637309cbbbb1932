// Undo and redo: stacks of edits, each the token and cursor before it and after it. They outlive a reload.
const KEY = "convlens-undo";
const MOST_KEPT = 300;

function restore() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY));
  } catch {
    return null;
  }
}

export class Timeline {
  constructor(token) {
    const kept = restore();
    Object.assign(this, kept && kept.token === token ? kept : { undo: [], redo: [], token });
    addEventListener("pagehide", () => this.#save());
  }

  record(before, after) {
    this.undo = [...this.undo.slice(1 - MOST_KEPT), { undo: before, redo: after }];
    this.redo = [];
    this.token = after.scene;
  }

  // Where "undo" or "redo" leads, if anywhere.
  target(way) {
    return this[way].at(-1)?.[way];
  }

  travelled(way) {
    this.token = this.target(way).scene;
    this[way === "undo" ? "redo" : "undo"].push(this[way].pop());
  }

  #save() {
    try {
      sessionStorage.setItem(KEY, JSON.stringify(this));
    } catch {
      // Without storage the stacks last until the page closes.
    }
  }
}
