// The assessments being rated together: their cells, and all that a rater can do to one.
import { askWhy, dialog, form, h, showProblem } from "./dom.js";
import { cellOf, contentOf, keyOf } from "./ledger.js";
import { shown } from "./scale.js";

const UNDONE = document.body.dataset.undone;
const WHY_CHANGED = ["Entered the wrong value", "It was the wrong plot", "Looked again"];
const WHY_MISSING = [
  "No plants",
  "Flooded",
  "Damaged by animals",
  "Damaged by machinery",
  "Cannot be reached",
];

// Serpentine, along rows or columns, from any corner of the map.
export function serpentine(units, { along = "row", corner = "top left" } = {}) {
  const across = along === "row" ? "column" : "row";
  const sign = {
    row: corner.includes("bottom") ? -1 : 1,
    column: corner.includes("right") ? -1 : 1,
  };
  const lines = [...new Set(units.map((unit) => unit[along]))].sort(
    (a, b) => sign[along] * (a - b),
  );
  const rank = new Map(lines.map((line, n) => [line, n]));
  return [...units].sort((a, b) => {
    const line = rank.get(a[along]);
    return (
      line - rank.get(b[along]) || (line % 2 ? -1 : 1) * sign[across] * (a[across] - b[across])
    );
  });
}

export const byNumber = (a, b) => a.plot.localeCompare(b.plot, "en", { numeric: true });
export const isScore = (score) => Boolean(score) && score.missing_reason !== UNDONE;
const same = (a, b) => JSON.stringify(contentOf(a)) === JSON.stringify(contentOf(b));

export class Sheet {
  history = [];
  #undoing;
  #revisions = 0;
  #unsaved = new Map();

  // `habits` are the rater's in this trial: the way of walking, the place, and unsaved drafts.
  constructor(ledger, kit, assessments, habits) {
    Object.assign(this, { ledger, kit, assessments, habits });
    this.noun = kit.unit_kind === "pot" ? "Pot" : "Plot";
    this.columns = assessments.flatMap((of) =>
      Array.from({ length: of.subsamples }, (_, n) => ({ of, subsample: n + 1 })),
    );
  }

  rows(units = serpentine(this.kit.units, this.habits.walk)) {
    return units.map((unit) =>
      this.columns.map(({ of, subsample }) => {
        const place = { assessment: of.id, plot: unit.plot, subsample };
        return { ...place, key: keyOf(place), of, unit };
      }),
    );
  }

  remember(changes) {
    return this.#revise((habits) => Object.assign(habits, changes));
  }

  // Another tab may have the trial open, so only the change is written, and its drafts are taken in.
  async #revise(change) {
    const mine = ++this.#revisions;
    change(this.habits);
    const kept = await this.ledger.database.revise(`habits:${this.kit.id}`, { drafts: {} }, change);
    if (mine === this.#revisions) this.habits.drafts = kept.drafts;
  }

  takeInDrafts() {
    return this.#revise(() => {});
  }

  // What is typed or noted for a cell that has no score yet.
  draft(cell, changes) {
    if (changes) {
      this.#revise(({ drafts }) => {
        drafts[cell.key] = { ...drafts[cell.key], ...changes };
        if (!Object.values(drafts[cell.key]).some(Boolean)) delete drafts[cell.key];
      });
    }
    return this.habits.drafts[cell.key] ?? {};
  }

  scoreAt(cell) {
    const { score } = this.ledger.at(cell.key);
    return isScore(score) ? score : null;
  }

  stateAt(cell) {
    const { score, record } = this.ledger.at(cell.key);
    return record?.refusal ? "refused" : !isScore(score) ? "" : record ? "waiting" : "synced";
  }

  noteAt(cell) {
    return this.scoreAt(cell)?.note || this.draft(cell).note || "";
  }

  nameOf({ plot, of, subsample }) {
    const sample = of.subsamples > 1 && `sample ${subsample}`;
    return [`${this.noun} ${plot}`, this.assessments.length > 1 && of.title, sample]
      .filter(Boolean)
      .join(", ");
  }

  #record(kind, { assessment, plot, subsample, of }, fields) {
    const entry = {
      id: crypto.randomUUID(),
      plot,
      subsample,
      observed_at: new Date().toISOString(),
      ...fields,
    };
    return { kind, assessment, about: `${this.kit.title}: ${of.title}`, entry };
  }

  #scored(cell, content, reason) {
    const { score } = this.ledger.at(cell.key);
    const why = isScore(score) ? reason : "Scored again after an undo";
    return this.#record("score", cell, {
      ...content,
      ...(score && { supersedes: score.id, correction_reason: why }),
    });
  }

  #keep(records, bytes) {
    const placeOf = (record) => `${record.kind}:${keyOf(cellOf(record))}`;
    records.forEach((record) => this.#unsaved.delete(placeOf(record)));
    this.#showUnsaved();
    return this.ledger.add(records, bytes).catch((error) => {
      records.forEach((record) => this.#unsaved.set(placeOf(record), { ...record, error }));
      this.#showUnsaved();
    });
  }

  // The walk has moved on by the time that a write fails, so this stays until it is made good.
  #showUnsaved() {
    const lost = [...this.#unsaved.values()];
    if (!lost.length) return showProblem(null);
    const names = lost.map(({ kind, entry }) => entry.plot + (kind === "photo" ? " (photo)" : ""));
    const plots = [...new Set(names)].slice(0, 10).join(", ");
    showProblem(
      `Not saved for ${plots}: this device could not store it. Free some space, and enter it again. (${lost.at(-1).error?.name})`,
    );
  }

  // Takes [cell, content] pairs. False if the rater would not say why a score changes.
  async score(pairs, reason) {
    await this.#undoing;
    const changes = pairs
      .map(([cell, content]) => ({
        cell,
        before: this.scoreAt(cell),
        content: { note: this.noteAt(cell), ...content },
      }))
      .filter(({ before, content }) => !before || !same(before, content));
    const corrections = changes.filter(({ before }) => before);
    if (corrections.length && !reason) {
      const [{ cell, before, content }] = corrections;
      const one = `${this.nameOf(cell)}: why does ${shown(before)} change to ${shown(content)}?`;
      reason = await askWhy(
        corrections.length > 1 ? `Why do ${corrections.length} scores change?` : one,
        WHY_CHANGED,
      );
      if (!reason) return false;
    }
    this.#revise(({ drafts }) => pairs.forEach(([cell]) => delete drafts[cell.key]));
    if (!changes.length) return true;
    const refused = changes
      .map(({ cell }) => this.ledger.at(cell.key).record)
      .filter((record) => record?.refusal);
    const replaced = refused.flatMap((record) => this.ledger.refusedWith(record));
    if (replaced.length) await this.ledger.takeBack(replaced.map(({ id }) => id));
    const steps = changes.map(({ cell, before, content }) => ({
      cell,
      before,
      record: this.#scored(cell, content, reason),
    }));
    this.history.push(steps);
    this.#keep(steps.map(({ record }) => record));
    return true;
  }

  async missing(cell) {
    const reason = await askWhy(`${this.nameOf(cell)} is missing, because…`, WHY_MISSING);
    return Boolean(reason) && this.score([[cell, { missing_reason: reason }]], reason);
  }

  async note(cell) {
    const note = await dialog(`Note on ${this.nameOf(cell).replace(/^P/, "p")}`, (close) => {
      const text = h("textarea", {
        rows: 4,
        maxLength: 2000,
        autofocus: true,
        "aria-label": "Note",
        value: this.noteAt(cell),
      });
      return form(() => close(text.value.trim()), text, h("button.primary", null, "Save the note"));
    });
    const score = this.scoreAt(cell);
    if (note === null) return;
    if (!score) this.draft(cell, { note });
    else
      await this.score(
        [[cell, { ...contentOf(score), note, observed_at: score.observed_at }]],
        "The note changed",
      );
  }

  async photo(cell, file) {
    const record = this.#record("photo", cell);
    // Safari can lose a stored Blob, but not its bytes.
    const bytes = await file.arrayBuffer();
    this.history.push([{ cell, record }]);
    await this.#keep([record], bytes);
  }

  // Gives the first cell at once, so that a score that follows goes there however slow the disk.
  undo() {
    const steps = this.history.pop();
    if (!steps) return null;
    this.#undoing = Promise.resolve(this.#undoing)
      .then(() => this.#reverse(steps))
      .catch((error) => showProblem(`This device could not undo that. (${error?.name})`));
    return steps[0].cell;
  }

  // What has not left the device vanishes. What may have is superseded.
  async #reverse(done) {
    // A score that has since been discarded, or corrected on another device, is left alone.
    const stands = ({ cell, record }) =>
      record.kind === "photo" || same(this.scoreAt(cell) ?? {}, record.entry);
    const steps = done.filter(stands);
    for (const { cell, before, record } of steps) {
      if (!before && record.entry.note) this.draft(cell, { note: record.entry.note });
    }
    const isLatest = ({ cell, record }) =>
      record.kind === "photo" || this.ledger.at(cell.key).score?.id === record.id;
    const taken = await this.ledger.takeBack(steps.filter(isLatest).map(({ record }) => record.id));
    const gone = steps.filter(({ record }) => !taken.has(record.id));
    const restored = ({ before }) =>
      before
        ? { ...contentOf(before), observed_at: before.observed_at }
        : { missing_reason: UNDONE };
    if (gone[0]?.record.kind === "photo")
      showProblem("That photo has been sent, so it stays on record.");
    else if (gone.length)
      this.#keep(gone.map((step) => this.#scored(step.cell, restored(step), UNDONE)));
  }

  // The last thing done, in a few words.
  get last() {
    const steps = this.history.at(-1);
    if (!steps || steps.length > 1) return steps ? `${steps.length} scores` : "";
    const [{ cell, record }] = steps;
    return `${cell.plot}: ${record.kind === "photo" ? "photo" : shown(record.entry)}`;
  }
}
