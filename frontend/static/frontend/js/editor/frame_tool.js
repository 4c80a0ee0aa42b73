// Draw the counting frame, correct its corners, and give its real size.
import { call, parseNumber } from "../api.js";
import { byId, showProblem } from "../page.js";
import { shape } from "../shapes.js";
import { centre, inside, onPhoto, shift, sides, spanning, tangled } from "./geometry.js";

const MAX_CORNERS = 100;
const CLOSING_PX = 12;
const AREAS_M2 = [0.0001, 10000];
const FIELDS = ["frame-length", "frame-width", "frame-area"];
const rectangle = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
const photos = (count) => `${count} photo${count === 1 ? "" : "s"}`;

export class FrameTool {
  // `size` is what a new frame starts with: that of the day's others.
  constructor(view, photo, size, render) {
    Object.assign(this, { view, photo, size, render, clicked: null });
    for (const id of FIELDS) byId(id)?.addEventListener("change", () => this.resize(id));
  }

  get frame() {
    return this.photo.work.frame;
  }

  get corners() {
    return this.dragged ?? this.clicked ?? this.frame?.corners ?? [];
  }

  start(afresh) {
    this.clicked = afresh || !this.frame ? [] : null;
  }

  place(corners) {
    if (tangled(corners)) {
      showProblem("The frame's sides would cross, or enclose nothing. Go around it corner by corner.");
      return this.render();
    }
    showProblem(null);
    this.clicked = null;
    this.photo.set({ frame: { ...(this.frame ?? this.size), corners } });
    if (!this.frame.area_m2 && matchMedia("(hover: hover)").matches) byId("frame-length").focus();
  }

  finish() {
    if (this.clicked?.length >= 3) this.place(this.clicked);
  }

  takeBack() {
    this.clicked.pop();
    this.render();
  }

  remove() {
    this.clicked = [];
    this.photo.set({ frame: null });
  }

  tap(at, event, index) {
    const { clicked, frame, view } = this;
    if (!clicked) {
      const spare = index !== null && event.shiftKey && frame.corners.length > 3;
      return spare && this.place(frame.corners.toSpliced(index, 1));
    }
    const near = ([x, y]) => Math.hypot(x - at.x, y - at.y) < CLOSING_PX * view.pixel;
    if (clicked.some(near) || clicked.length === MAX_CORNERS) return this.finish();
    clicked.push(onPhoto([at.x, at.y], view));
    this.render();
  }

  shaping(event) {
    const { view, clicked } = this;
    const from = view.at(event);
    const point = ({ x, y }) => onPhoto([x, y], view);
    if (clicked) return !clicked.length && ((to) => rectangle(spanning([...point(from), ...point(to)])));
    const { corners } = this.frame;
    const { index, after } = event.target.dataset;
    if (index) return (to) => corners.with(index, point(to));
    if (after) return (to) => corners.toSpliced(Number(after) + 1, 0, point(to));
    if (!inside(corners, [from.x, from.y])) return null;
    const bounds = [Math.min, Math.max].flatMap((end) => [0, 1].map((n) => end(...corners.map((c) => c[n]))));
    return (to) => {
      const [dx, dy] = shift(bounds, from, to, view);
      return corners.map(([x, y]) => onPhoto([x + dx, y + dy], view));
    };
  }

  grab(event) {
    const shaped = this.shaping(event);
    const preview = (corners) => {
      this.dragged = corners;
      this.render();
    };
    const drop = () => {
      const corners = this.dragged;
      preview(null);
      if (corners) this.place(corners);
    };
    return shaped ? { move: (to) => preview(shaped(to)), cancel: () => preview(null), drop } : null;
  }

  shapes() {
    const { corners } = this;
    const handle = ([cx, cy], attributes) => shape("circle", { cx, cy, ...attributes });
    const room = !this.clicked && !this.dragged && corners.length < MAX_CORNERS;
    return [
      ...(room ? sides(corners) : []).map((side, n) => handle(centre(side.flat()), { "data-after": n })),
      ...corners.map((corner, n) => handle(corner, { "data-index": n })),
    ];
  }

  resize(changed) {
    const [length, width, area] = FIELDS.map((id) => byId(id).value.trim() || null).map(
      (text) => text && parseNumber(text),
    );
    const bySides = changed !== "frame-area";
    if (bySides && (length === null) !== (width === null)) return;
    const sides_m = bySides && length !== null ? [length / 100, width / 100] : null;
    const area_m2 = bySides ? sides_m && Number((sides_m[0] * sides_m[1]).toFixed(8)) : area;
    const valid = area_m2 === null || (area_m2 >= AREAS_M2[0] && area_m2 <= AREAS_M2[1] && !(sides_m?.[0] < 0));
    byId(changed).ariaInvalid = !valid;
    showProblem(valid ? null : "A frame has from 1 cm² to 10,000 m², so that size was not saved.");
    if (!valid) return;
    this.size = { area_m2, sides_m };
    this.photo.set({ frame: { ...this.frame, ...this.size } });
  }

  renderPanel() {
    const { frame, clicked } = this;
    byId("frame-new").hidden = !clicked;
    byId("frame-drawn").hidden = Boolean(clicked);
    byId("frame-close").disabled = !(clicked?.length >= 3);
    if (!frame || frame === this.shown) return;
    this.shown = frame;
    byId("frame-copied").textContent = "";
    const sides_cm = frame.sides_m?.map((side) => Number((side * 100).toFixed(4))) ?? [];
    [sides_cm[0], sides_cm[1], frame.area_m2].forEach((value, n) =>
      Object.assign(byId(FIELDS[n]), { value: value ?? "", ariaInvalid: false }),
    );
  }

  async copy(url) {
    await this.photo.settled();
    const overwrite = byId("frame-overwrite").checked;
    const { copied, own_frame, other_shape } = await call("POST", url, { overwrite });
    byId("frame-copied").textContent = [
      `Copied to ${photos(copied)}.`,
      own_frame && `Left with their own frame: ${photos(own_frame)}.`,
      other_shape && `Left out for other proportions: ${photos(other_shape)}.`,
    ].filter(Boolean).join(" ");
  }
}
