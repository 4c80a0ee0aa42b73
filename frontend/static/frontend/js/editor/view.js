// A Viewport on which a trackpad pans with two fingers, and a mouse's wheel zooms in a glide.
import { Viewport, clamp } from "../viewport.js";

const STREAM_MS = 200;
const GLIDE_MS = 45;
const NOTCH = Math.log(1.4);
const still = matchMedia("(prefers-reduced-motion: reduce)");

// Browsers do not name the device. A wheel scrolls by lines or whole notches, and never sideways.
const byNotch = ({ deltaMode, deltaX, deltaY, wheelDeltaY }) =>
  deltaMode !== 0 || (!deltaX && (Math.abs(deltaY) >= 50 || (wheelDeltaY && wheelDeltaY % 120 === 0)));

export class View extends Viewport {
  wheel(event) {
    if (!(event.timeStamp - this.lastWheel < STREAM_MS)) this.notched = byNotch(event);
    this.lastWheel = event.timeStamp;
    const { ctrlKey, deltaMode, deltaY, wheelDeltaY = -120 * Math.sign(deltaY) } = event;
    // A pinch on a trackpad comes as a wheel with Ctrl, in small steps.
    if (ctrlKey && !deltaMode && Math.abs(deltaY) < 50) this.zoomBy(Math.exp(-deltaY / 100), this.at(event));
    else if (this.notched || ctrlKey) this.glide(clamp(wheelDeltaY / 120, -2, 2) * NOTCH, this.at(event));
    else this.panBy(-event.deltaX, -event.deltaY);
  }

  // `steps` is the logarithm of the factor.
  glide(steps, fixed) {
    if (still.matches) return this.zoomBy(Math.exp(steps), fixed);
    const gliding = Boolean(this.ahead);
    this.ahead = { steps: (this.ahead?.steps ?? 0) + steps, fixed };
    let last = performance.now();
    const step = () => {
      if (!this.ahead) return;
      const { steps, fixed } = this.ahead;
      const now = performance.now();
      const share = Math.abs(steps) < 0.01 ? 1 : 1 - Math.exp((last - now) / GLIDE_MS);
      last = now;
      this.ahead = share < 1 ? { steps: steps * (1 - share), fixed } : null;
      this.zoomBy(Math.exp(steps * share), fixed);
      requestAnimationFrame(step);
    };
    if (!gliding) requestAnimationFrame(step);
  }

  fit() {
    this.ahead = null;
    super.fit();
  }

  closeIn([x0, y0, x1, y1]) {
    const { clientWidth, clientHeight } = this.svg;
    const pixel = 3 * Math.max((x1 - x0) / clientWidth, (y1 - y0) / clientHeight);
    this.show({ x: (x0 + x1) / 2, y: (y0 + y1) / 2 }, pixel);
  }
}
