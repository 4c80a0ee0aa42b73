// Draws the photo, its boxes and its frame on a canvas, once for each frame of the screen at most.

// The kinds differ in line and label as well as in colour.
const STYLES = {
  outside: { colour: "#c9cfc9", width: 1, dashes: [] },
  weed: { colour: "#78c8ff", width: 2, dashes: [5, 3] },
  other: { colour: "#ff9d4d", width: 2, dashes: [2, 2] },
  crop: { colour: "#ffdd33", width: 2, dashes: [] },
  lost: { colour: "#ff6ad5", width: 2, dashes: [] },
};
const LABELLED_PX = 26;
const MAX_LABELS = 300;

export class Painter {
  // `scene()` gives: picture, marks (box, kind, text, marked), corners, open, guide.
  constructor(canvas, view, scene, onBlur) {
    Object.assign(this, { canvas, view, scene, onBlur, context: canvas.getContext("2d") });
    view.svg.addEventListener("view", () => this.request());
  }

  request() {
    this.requested ||= requestAnimationFrame(() => {
      this.requested = 0;
      this.paint();
    });
  }

  paint() {
    const { canvas, context, view } = this;
    const { picture, marks, corners, open, guide } = this.scene();
    const { x, y, width, height } = view.svg.viewBox.baseVal;
    if (!width) return;
    const [across, down] = [width / view.pixel, height / view.pixel];
    const size = [across, down].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    context.resetTransform();
    if (!picture.paint(context, x, y, width, height)) this.onBlur();
    context.scale(devicePixelRatio, devicePixelRatio);
    const onScreen = (values) => values.map((value, n) => (value - (n % 2 ? y : x)) / view.pixel);
    if (corners.length) this.frame(corners.map(onScreen), open, across, down);
    const seen = marks
      .map((mark) => ({ ...mark, box: onScreen(mark.box) }))
      .filter(({ box }) => box[2] > 0 && box[3] > 0 && box[0] < across && box[1] < down + 20);
    this.boxes(seen);
    const labelled = seen.filter(({ box, kind }) => box[2] - box[0] >= LABELLED_PX && kind !== "outside");
    if (labelled.length <= MAX_LABELS) this.labels(labelled);
    if (guide) {
      const [left, top] = onScreen(guide);
      context.fillStyle = "#fffa";
      context.fillRect(left, 0, 1, down);
      context.fillRect(0, top, across, 1);
    }
  }

  frame(corners, open, across, down) {
    const { context } = this;
    const outline = new Path2D();
    for (const corner of corners) outline.lineTo(...corner);
    if (!open) {
      outline.closePath();
      const around = new Path2D(outline);
      around.rect(0, 0, across, down);
      context.fillStyle = "#0007";
      context.fill(around, "evenodd");
    }
    context.setLineDash([]);
    for (const [strokeStyle, lineWidth] of [["#000", 4], ["#fff", 2]]) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke(outline);
    }
  }

  boxes(marks) {
    const { context } = this;
    for (const { kind, box: [x0, y0, x1, y1] } of marks) {
      const { colour, width, dashes } = STYLES[kind];
      const small = x1 - x0 < LABELLED_PX;
      if (!small) {
        // No colour alone stands out on every soil.
        context.setLineDash([]);
        Object.assign(context, { strokeStyle: "#0008", lineWidth: width + 2 });
        context.strokeRect(x0, y0, x1 - x0, y1 - y0);
      }
      Object.assign(context, { strokeStyle: colour, lineWidth: small ? 1 : width });
      context.setLineDash(dashes);
      context.strokeRect(x0, y0, x1 - x0, y1 - y0);
      if (kind === "lost") context.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}M${x1} ${y0}L${x0} ${y1}`));
    }
  }

  labels(marks) {
    const { context } = this;
    context.font = "700 12px system-ui, sans-serif";
    for (const { box: [x0, y0], kind, text, marked } of marks) {
      const label = `${text}${marked ? " ✓" : ""}`.trim();
      if (!label) continue;
      const top = Math.max(y0 - 16, 0);
      context.fillStyle = STYLES[kind].colour;
      context.fillRect(x0 - 1, top, context.measureText(label).width + 6, 16);
      context.fillStyle = "#000";
      context.fillText(label, x0 + 2, top + 12);
    }
  }
}
