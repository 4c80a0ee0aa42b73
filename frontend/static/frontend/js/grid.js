// Laying a grid of pots: four clicks, then corners to drag and figures to type, until it is kept.
import { call, parseNumber } from "./api.js";
import { byId } from "./page.js";
import { pin, shape } from "./shapes.js";

const less = (a, b) => [a[0] - b[0], a[1] - b[1]];
const cross = (a, b) => a[0] * b[1] - a[1] * b[0];

export function layGrid(editor, form, url, kept) {
  const fields = form.elements;
  const ADVICE = [
    `1 of 4. In pot ${fields.first.value}, click the soil's outer corner.`,
    "2 of 4. Click the opposite corner of that same pot's soil.",
    "3 of 4. Click the outer corner of the last pot in that row.",
    "4 of 4. Click the far corner of the whole grid, opposite the first.",
  ];
  let points = [];
  let proposal = null;
  let asked = 0;

  function sketch() {
    const handle = (point, corner) =>
      pin(editor.atlas.place(point), {}, shape("circle", { r: 7, "data-corner": corner }));
    byId("sketch").replaceChildren(...points.map(handle));
  }

  async function propose() {
    const mine = ++asked;
    const size = [fields.along, fields.across].map((field) => parseNumber(field.value) / 100);
    const answer = await call("POST", url, {
      corners: points,
      rows: fields.rows.valueAsNumber,
      columns: fields.columns.valueAsNumber,
      first: fields.first.value.trim(),
      round_pots: fields.round_pots.checked,
      serpentine: fields.serpentine.checked,
      size_m: size.some(Number.isNaN) ? undefined : size,
    }).catch((error) => error);
    if (mine !== asked || editor.task !== task) return;
    proposal = answer.outlines ? answer : null;
    task.shown = proposal?.outlines ?? [];
    byId("keep").hidden = !proposal;
    editor.advise(proposal ? "Drag a corner, or change the figures, until it fits." : answer.message);
    editor.render();
  }

  // The second click gives the pot's size, as shares of the grid's two sides.
  function completed([start, inner, end, far]) {
    const [along, across, pot] = [less(end, start), less(far, end), less(inner, start)];
    const shares = [cross(pot, across), cross(along, pot)].map((area) => area / cross(along, across));
    [fields.along.value, fields.across.value] = [along, across].map((side, axis) =>
      Math.abs(100 * shares[axis] * Math.hypot(...side)).toFixed(1),
    );
    return [start, end, far, [start[0] + across[0], start[1] + across[1]]];
  }

  const showSize = (shown) => form.querySelectorAll(".sized").forEach((label) => (label.hidden = !shown));

  const task = {
    advice: ADVICE[0],
    tap(index, point) {
      if (points.length === 4) return;
      points.push(point);
      if (points.length < 4) editor.advise(ADVICE[points.length]);
      else {
        points = completed(points);
        showSize(true);
        form.oninput = propose;
        propose();
      }
      sketch();
    },
    grab({ target }) {
      const { corner } = target.dataset;
      const before = points;
      const move = (at) => sketch((points = points.with(corner, editor.atlas.onGround(at))));
      const drop = () => points.length === 4 && propose();
      return corner ? { move, drop, cancel: () => sketch((points = before)) } : null;
    },
    end() {
      sketch((points = []));
      showSize(false);
      form.oninput = null;
      byId("keep").hidden = true;
    },
  };
  byId("keep").onclick = () => {
    editor.begin(null);
    kept(proposal);
  };
  editor.begin(task);
}
