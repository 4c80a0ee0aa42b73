// A photo's plants and its frame, which are versioned, saved and undone together.
import { Annotations } from "../annotations.js";
import { call } from "../api.js";
import { overlap } from "./geometry.js";

const SAME_PLANT = 0.5;
const content = ({ box, species, damage, lost, marked, rated }) =>
  JSON.stringify([box, species, damage, Boolean(lost), Boolean(marked), Boolean(rated)]);

function without(plants, others) {
  const known = new Set(others.map(content));
  return plants.filter((plant) => !known.has(content(plant)));
}

// Both sides' changes to `base`. Where both changed one plant, or the frame, `mine` stands.
function merged(base, mine, theirs) {
  const added = without(mine.plants, base.plants);
  const removed = without(base.plants, mine.plants);
  const touched = [...added, ...removed];
  const clashing = without(theirs.plants, base.plants).filter(({ box }) =>
    touched.some((plant) => overlap(box, plant.box) > SAME_PLANT),
  );
  const reframed = JSON.stringify(mine.frame) !== JSON.stringify(base.frame);
  return {
    plants: [...without(theirs.plants, [...touched, ...clashing]), ...added],
    frame: reframed && (mine.frame || base.version) ? mine.frame : theirs.frame,
  };
}

export class PhotoEdits extends Annotations {
  constructor(state, draft) {
    super({}, draft, "work");
    Object.assign(this, this.read(state));
  }

  read({ plants, frame, ...rest }) {
    return { ...rest, work: { plants, frame } };
  }

  basis({ version, frame_version }) {
    return { version, frame_version };
  }

  body() {
    return { ...this.basis(this), ...this.sent };
  }

  left() {
    const left = super.left();
    if (!left?.plants) return left;
    // Earlier releases kept the plants alone.
    const work = (plants) => plants && { plants, frame: this.work.frame };
    return { version: left.version, work: work(left.plants), sent: work(left.sent) };
  }

  set(changes) {
    this.edit({ ...this.work, ...changes });
  }

  async merge() {
    const base = this.version ? call("GET", `${this.url}?version=${this.version}`) : { plants: [] };
    const [before, theirs] = await Promise.all([base, call("GET", this.url)]);
    const [old, mine] = [before, this.work].map((side) => this.renamed(side, theirs.crop));
    this.restart(this.read(theirs), merged(old, mine, theirs));
  }

  restart(theirs, work) {
    super.restart(theirs, this.renamed(work, theirs.crop));
  }

  // Teaching may have named the crop meanwhile.
  renamed(work, species) {
    const plants = work.plants.map((plant) => (plant.species === this.crop ? { ...plant, species } : plant));
    return { ...work, plants };
  }
}
