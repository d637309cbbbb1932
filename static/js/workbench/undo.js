// Undo and redo: stacks of edits, each the token and cursor before it and after it.
// The tab keeps them under the scene that they lead to, so they outlive a reload and a visit to another scene.
const KEY = "convlens-timelines";
const MOST_EDITS = 300;
const MOST_TIMELINES = 20;
// After these, a layer's number may mean another layer.
export const RENUMBERS = ["new", "open", "remove", "move", "fix"];

function kept() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? [];
  } catch {
    return [];
  }
}

export class Timeline {
  constructor(token) {
    Object.assign(this, kept().find((each) => each.token === token) ?? { undo: [], redo: [], token });
    addEventListener("pagehide", () => this.#save());
  }

  record(kind, before, after) {
    this.undo = [...this.undo.slice(1 - MOST_EDITS), { kind, undo: before, redo: after }];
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

  // The scene and layer from just before this layer's latest edit of a kind.
  before(kind, layer) {
    let number = layer;
    for (const edit of [...this.undo].reverse()) {
      if (edit.kind === kind && edit.undo.layer === number) return edit.undo;
      if (edit.kind === "move" && edit.redo.layer === number) number = edit.undo.layer;
      else if (RENUMBERS.includes(edit.kind)) break;
    }
    return null;
  }

  #save() {
    if (!this.undo.length && !this.redo.length) return;
    const timelines = [this, ...kept().filter(({ token }) => token !== this.token)].slice(0, MOST_TIMELINES);
    // The oldest give way where storage is short. Without any, the stacks last until the page closes.
    for (; timelines.length; timelines.pop()) {
      try {
        return sessionStorage.setItem(KEY, JSON.stringify(timelines));
      } catch {}
    }
  }
}
