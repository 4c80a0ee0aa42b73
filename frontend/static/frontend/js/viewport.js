// Zoom and pan of an SVG whose units are a photo's pixels, by wheel, drag and pinch.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  // `finest` is the smallest share of a unit that a pixel of the screen may show.
  constructor(svg, finest = Infinity) {
    this.svg = svg;
    this.finest = finest;
    this.width = Number(svg.dataset.width);
    this.height = Number(svg.dataset.height);
    this.fit();
    new ResizeObserver(() => this.apply()).observe(svg);
    svg.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.wheel(event);
      },
      { passive: false },
    );
  }

  wheel(event) {
    this.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 300), this.at(event));
  }

  fit() {
    Object.assign(this, { x: this.width / 2, y: this.height / 2, zoom: 1 });
    this.apply();
  }

  get closest() {
    return this.finest < Infinity ? Math.max(1, (this.zoom * this.pixel) / this.finest) : 40;
  }

  // Centres a point, with so many units to a pixel of the screen.
  show({ x, y }, pixel) {
    Object.assign(this, { x, y, zoom: clamp((this.zoom * this.pixel) / pixel, 1, this.closest) });
    this.apply();
  }

  // The photo's point under a pointer.
  at({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  zoomBy(factor, fixed = { x: this.x, y: this.y }) {
    const zoom = clamp(this.zoom * factor, 1, this.closest);
    this.x = fixed.x + ((this.x - fixed.x) * this.zoom) / zoom;
    this.y = fixed.y + ((this.y - fixed.y) * this.zoom) / zoom;
    this.zoom = zoom;
    this.apply();
  }

  panBy(screenX, screenY) {
    this.x -= screenX * this.pixel;
    this.y -= screenY * this.pixel;
    this.apply();
  }

  reveal([x0, y0, x1, y1]) {
    const view = this.svg.viewBox.baseVal;
    if (x0 < view.x || y0 < view.y || x1 > view.x + view.width || y1 > view.y + view.height) {
      Object.assign(this, { x: (x0 + x1) / 2, y: (y0 + y1) / 2 });
      this.apply();
    }
  }

  apply() {
    const frame = this.svg.getBoundingClientRect();
    if (!frame.width || !frame.height) return;
    this.pixel = Math.max(this.width / frame.width, this.height / frame.height) / this.zoom;
    const [width, height] = [frame.width * this.pixel, frame.height * this.pixel];
    const within = (centre, seen, whole) =>
      seen >= whole ? whole / 2 : clamp(centre, seen / 2, whole - seen / 2);
    this.x = within(this.x, width, this.width);
    this.y = within(this.y, height, this.height);
    this.svg.setAttribute("viewBox", `${this.x - width / 2} ${this.y - height / 2} ${width} ${height}`);
    this.svg.style.setProperty("--px", this.pixel);
    this.svg.dispatchEvent(new Event("view"));
  }
}

// The page's #closer, #further and #fit buttons, with the keys +, - and F.
export function zoomControls(view) {
  const controls = [
    ["closer", "+", () => view.zoomBy(1.6)],
    ["further", "-", () => view.zoomBy(1 / 1.6)],
    ["fit", "f", () => view.fit()],
  ];
  for (const [id, key, action] of controls) {
    document.getElementById(id).addEventListener("click", action);
    document.addEventListener("keydown", (event) => {
      const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey;
      if (event.key.toLowerCase() === key && !typing) action();
    });
  }
}
