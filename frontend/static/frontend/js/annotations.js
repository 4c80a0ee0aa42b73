// A versioned list of plants, outlines or strokes, with undo and redo. Each edit is kept in this
// browser until the server has it.
import { call, insist } from "./api.js";

export class Annotations extends EventTarget {
  // `field` names the list, here and in the API, and the event that tells of its changes.
  constructor(state, draft, field = "plants") {
    super();
    Object.assign(this, state, { draft, field, url: draft.about.url, history: [], undone: [] });
    this.status = "";
    this.saving = Promise.resolve();
  }

  get accepted() {
    return this.accepted_version === this.version && !this.unsaved;
  }

  // What the server gave, as this object holds it.
  read(state) {
    return state;
  }

  // What tells the server which state was edited.
  basis({ version }) {
    return { version };
  }

  body() {
    return { ...this.basis(this), [this.field]: this.sent };
  }

  left() {
    return this.draft.read();
  }

  // Takes up edits that a closed tab left behind.
  resume() {
    const left = this.left();
    if (!left) return;
    Object.assign(this, left);
    this.change(left[this.field]);
    return this.saving;
  }

  edit(list) {
    this.history.push(this[this.field]);
    this.undone = [];
    this.change(list);
  }

  undo() {
    this.travel(this.history, this.undone);
  }

  redo() {
    this.travel(this.undone, this.history);
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this[this.field]);
    this.change(from.pop());
  }

  change(list) {
    Object.assign(this, { [this.field]: list, unsaved: true });
    this.keep();
    this.dispatchEvent(new Event(this.field));
    this.saving = this.saving.then(() => this.save());
  }

  keep() {
    const { field, sent } = this;
    try {
      this.draft.write(this.unsaved ? { ...this.basis(this), [field]: this[field], sent } : null);
      this.kept = "Your edits are kept in this browser.";
    } catch {
      // A full store must not stop the saving, nor bring back an older draft.
      this.draft.write(null);
      this.kept = "This browser has no room for your edits, so keep the page open.";
    }
  }

  tell(status) {
    this.status = status;
    this.dispatchEvent(new Event("status"));
  }

  async save() {
    while (this.unsaved && !this.conflict) {
      // What may already have arrived goes again first, or our own edit would look like another's.
      this.sent ??= this[this.field];
      this.keep();
      this.tell("Saving…");
      try {
        const saved = await insist(
          () => call("PUT", this.url, this.body()),
          (error) => this.tell(`${error.message} ${this.kept}`),
        );
        Object.assign(this, this.basis(saved), { unsaved: this.sent !== this[this.field], sent: null });
        this.keep();
        this.dispatchEvent(new CustomEvent("saved", { detail: saved }));
        this.tell("Saved.");
      } catch (error) {
        Object.assign(this, { conflict: error.status === 409, sent: null });
        return this.tell(`Not saved. ${error.message}`);
      }
    }
  }

  // Waits until the server has every edit, and throws if it has refused one.
  async settled() {
    await this.saving;
    if (this.unsaved) throw new Error(this.status);
  }

  async resolve({ keepMine }) {
    const theirs = this.read(await call("GET", this.url));
    this.restart(theirs, (keepMine ? this : theirs)[this.field]);
  }

  restart(theirs, list) {
    Object.assign(this, theirs, { conflict: false, history: [], undone: [] });
    this.change(list);
  }
}
