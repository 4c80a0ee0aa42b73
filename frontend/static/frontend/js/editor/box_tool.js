// Choose, draw, move and resize boxes.
import { shape } from "../shapes.js";
import { area, centre, onPhoto, shift, spanning } from "./geometry.js";

const LEAST_PX = 2;
const REACH_PX = 5;
const ROOMY_PX = 48;
// Which of x0, y0, x1, y1 each handle moves.
const HANDLES = { nw: [0, 1], ne: [2, 1], sw: [0, 3], se: [2, 3], n: [1], s: [3], w: [0], e: [2] };

export class BoxTool {
  // `editor` has: editable, drawing, plants, chosen, choose(index), correct(changes), add(box).
  constructor(view, editor, render) {
    Object.assign(this, { view, editor, render });
  }

  // The smallest first, or a plant within another's box could not be chosen.
  under({ x, y }) {
    const { plants } = this.editor;
    const within = (reach) =>
      [...plants.keys()].filter((index) => {
        const [x0, y0, x1, y1] = plants[index].box;
        return x0 - reach <= x && x <= x1 + reach && y0 - reach <= y && y <= y1 + reach;
      });
    const hit = within(0);
    const found = hit.length ? hit : within(REACH_PX * this.view.pixel);
    return found.sort((a, b) => area(plants[a].box) - area(plants[b].box));
  }

  // Another tap goes on to the next of overlapping boxes.
  tap(at) {
    const found = this.under(at);
    this.editor.choose(found[(found.indexOf(this.editor.chosen) + 1) % found.length] ?? null);
  }

  grab(event) {
    const { view, editor } = this;
    const from = view.at(event);
    const old = editor.plants[editor.chosen]?.box;
    const moved = HANDLES[event.target.dataset.handle];
    const drawing = editor.drawing && !moved;
    if (!editor.editable || !(drawing || moved || event.target.matches(".chosen"))) return null;

    function shaped(to) {
      if (drawing) return [from.x, from.y, to.x, to.y];
      const by = moved ? [to.x - from.x, to.y - from.y] : shift(old, from, to, view);
      return old.map((value, n) => (!moved || moved.includes(n) ? value + by[n % 2] : value));
    }
    const preview = (box) => {
      this.dragged = box;
      this.render();
    };
    return {
      move: (to) => preview(onPhoto(spanning(shaped(to)), view)),
      cancel: () => preview(null),
      drop: () => {
        const box = this.dragged;
        preview(null);
        if (!box || Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_PX) return;
        if (drawing) editor.add(box);
        else editor.correct({ box });
      },
    };
  }

  shapes() {
    const { editor, view, dragged } = this;
    const box = dragged ?? editor.plants[editor.chosen]?.box;
    if (!box) return [];
    const [x0, y0, x1, y1] = box;
    const outline = shape("rect", { class: "chosen", x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
    if (dragged || !editor.editable) return [outline];
    // On a small box, more handles would leave nothing to move it by.
    const room = Math.min(x1 - x0, y1 - y0) / view.pixel;
    const names = room >= ROOMY_PX ? Object.keys(HANDLES) : room >= ROOMY_PX / 3 ? ["nw", "se"] : [];
    const handles = names.map((name) => {
      const point = centre(box);
      for (const n of HANDLES[name]) point[n % 2] = box[n];
      return shape("circle", { cx: point[0], cy: point[1], "data-handle": name });
    });
    return [outline, ...handles];
  }
}
