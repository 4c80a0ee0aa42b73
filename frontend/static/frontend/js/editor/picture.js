// A photo at several sizes, so that drawing it takes the same time at any zoom.

const SMALLEST_PX = 800;

export class Picture extends EventTarget {
  // `levels` are bitmaps of a photo that is `width` pixels wide, the smallest first.
  constructor(width) {
    super();
    Object.assign(this, { width, levels: [] });
  }

  async load(url, { halves = true } = {}) {
    const response = await fetch(url).catch(() => null);
    if (!response?.ok) {
      const told = await response?.json().catch(() => null);
      throw new Error(told?.detail ?? "The picture could not be loaded. Check the connection.");
    }
    let level = await createImageBitmap(await response.blob());
    this.add(level);
    while (halves && level.width >= 2 * SMALLEST_PX) {
      const [resizeWidth, resizeHeight] = [level.width, level.height].map((side) => Math.ceil(side / 2));
      this.add((level = await createImageBitmap(level, { resizeWidth, resizeHeight })));
    }
  }

  add(level) {
    this.levels = [...this.levels, level].sort((a, b) => a.width - b.width);
    this.dispatchEvent(new Event("level"));
  }

  // Fills the canvas with a part of the photo. False if no level has all the detail that it needs.
  paint(context, x, y, width, height) {
    const { canvas } = context;
    const sharp = this.levels.find((level) => level.width >= (this.width * canvas.width) / width);
    const level = sharp ?? this.levels.at(-1);
    context.clearRect(0, 0, canvas.width, canvas.height);
    if (!level) return true;
    const source = [x, y, width, height].map((value) => (value * level.width) / this.width);
    context.drawImage(level, ...source, 0, 0, canvas.width, canvas.height);
    return Boolean(sharp) || level.width >= this.width;
  }

  // A square around the box. Gives the box's place on the canvas.
  cut(canvas, [x0, y0, x1, y1], margin) {
    const side = Math.max(x1 - x0, y1 - y0) * margin;
    const [x, y] = [(x0 + x1 - side) / 2, (y0 + y1 - side) / 2];
    const context = canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    const sharp = this.paint(context, x, y, side, side);
    return { sharp, place: [x0 - x, y0 - y, x1 - x0, y1 - y0].map((v) => (v * canvas.width) / side) };
  }
}
