// The chosen plant: its close-up, its damage and its species.
import { parseNumber } from "../api.js";
import { element } from "../elements.js";
import { byId, showProblem } from "../page.js";
import { LOST_DAMAGE, WEED } from "./counting.js";

const ORIGINS = {
  model: "Found by the model",
  person: "Drawn or corrected by a reviewer",
  import: "Imported",
  teaching: "Decided by what the model was taught",
  tracking: "Followed from an earlier day's photo",
};

export class PlantPanel {
  // `others` are the species besides crop and weed that have keys.
  constructor(photo, editor, others) {
    // `damages` has what a plant had before it was marked as a weed or as lost, by its box.
    Object.assign(this, { photo, editor, others, damages: new WeakMap() });
    const damage = byId("damage");
    damage.addEventListener("focus", () => damage.select());
    damage.addEventListener("input", () => (this.typed = true));
    damage.addEventListener("change", () => this.takeDamage());
    byId("code").addEventListener("change", () => this.takeCode());
    byId("palette").addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      button?.blur();
      if (button) this.name(button.dataset.species);
    });
  }

  get plant() {
    return this.editor.plants[this.editor.chosen];
  }

  // False if what is typed is no damage, which then stays there to be corrected.
  takeDamage() {
    if (!this.typed || !this.plant) return true;
    const text = byId("damage").value.trim();
    const damage = text ? parseNumber(text) : null;
    const valid = damage === null || (damage >= 0 && damage <= 100);
    showProblem(valid ? null : `Damage is a number from 0 to 100, so “${text}” was not saved.`);
    byId("damage").ariaInvalid = !valid;
    if (!valid) return false;
    this.typed = false;
    this.editor.correct({ damage, rated: damage !== null });
    return true;
  }

  // Forgets what is typed.
  drop() {
    byId("code").value = "";
    this.shown = null;
    showProblem(null);
    this.render();
  }

  takeCode() {
    const field = byId("code");
    const text = field.value.trim().toUpperCase();
    if (!text) return;
    const named = [...field.list.options].find(({ label }) => label.toUpperCase().split(/ \(|\)/).includes(text));
    const code = named?.value ?? text;
    const species = JSON.parse(field.dataset.aliases)[code] ?? code;
    const valid = species === WEED || species === this.photo.crop || /^[A-Z0-9]{5,6}$/.test(species);
    showProblem(valid ? null : `“${field.value}” is no EPPO code, which has 5 or 6 letters or digits.`);
    if (!valid) return;
    field.value = "";
    field.blur();
    if (![this.photo.crop, WEED, ...this.others].includes(species)) this.others.push(species);
    this.name(species);
  }

  // The species of the chosen plant, and while drawing that of the next boxes.
  name(species) {
    const { editor, plant } = this;
    if (editor.drawing || !plant) editor.pen = species;
    if (!plant) return this.renderPalette();
    const kept = species === plant.species ? {} : this.scoreFor(species !== WEED);
    editor.correct({ species, marked: true, ...kept });
  }

  toggleWeed() {
    this.name((this.plant?.species ?? this.editor.pen) === WEED ? this.photo.crop : WEED);
  }

  toggleLost() {
    const lost = !this.plant.lost;
    const score = this.scoreFor(!lost);
    this.editor.correct({ ...score, ...(lost && { lost, species: this.photo.crop, damage: LOST_DAMAGE }) });
  }

  // Puts the plant's score aside while it can have none, and brings it back afterwards.
  scoreFor(scorable) {
    const { box, species, lost, damage, rated } = this.plant;
    if (species !== WEED && !lost) this.damages.set(box, { damage, rated });
    return { lost: false, damage: null, rated: false, ...(scorable && this.damages.get(box)) };
  }

  renderPalette() {
    const { crop } = this.photo;
    const keys = [[crop, "Crop", "C"], [WEED, "Weed", "W"]];
    keys.push(...this.others.map((code, n) => [code, code, n < 9 ? `⇧${n + 1}` : ""]));
    const palette = byId("palette");
    keys.forEach(([species, name, key], n) => {
      const button =
        palette.children[n] ?? palette.appendChild(element("button", "", name, key && element("kbd", "", key)));
      button.dataset.species = species;
      button.ariaPressed = species === (this.plant?.species ?? this.editor.pen);
    });
  }

  render() {
    const { plant } = this;
    byId("plant").hidden = !plant;
    byId("species").hidden = !this.editor.editable || !(plant || this.editor.drawing);
    this.renderPalette();
    if (plant === this.shown) return;
    Object.assign(this, { shown: plant, typed: false });
    if (!plant) return;
    byId("damage-field").hidden = plant.species === WEED || Boolean(plant.lost);
    Object.assign(byId("damage"), { value: plant.damage ?? "", ariaInvalid: false });
    byId("lost").ariaPressed = Boolean(plant.lost);
    const confidence = plant.confidence == null ? "" : `, with a confidence of ${plant.confidence.toFixed(2)}`;
    const lost = plant.lost ? " Lost: 100 % damage, and not in the count." : "";
    byId("origin").textContent = `${ORIGINS[plant.origin ?? "person"]}${confidence}.${lost}`;
  }

  // False if the picture lacks the detail for it.
  paint(picture) {
    if (!this.plant) return true;
    const canvas = byId("close-up");
    const { sharp, place } = picture.cut(canvas, this.plant.box, 1.25);
    Object.assign(canvas.getContext("2d"), { strokeStyle: "#fff9", lineWidth: 2 }).strokeRect(...place);
    return sharp;
  }
}
