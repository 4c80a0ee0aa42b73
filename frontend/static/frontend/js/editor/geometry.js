// Boxes are x0, y0, x1, y1 and corners are x, y, in pixels of the photo.
import { clamp } from "../viewport.js";

export const area = ([x0, y0, x1, y1]) => Math.max(x1 - x0, 0) * Math.max(y1 - y0, 0);
export const centre = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
export const sides = (corners) => corners.map((corner, n) => [corner, corners[(n + 1) % corners.length]]);

export function overlap(a, b) {
  const shared = area(a.map((value, n) => (n < 2 ? Math.max : Math.min)(value, b[n])));
  return shared / (area(a) + area(b) - shared);
}

// The server's `Frame.holds` has the same rule, so both count the same plants.
export function inside(corners, [x, y]) {
  let within = false;
  for (const [[x0, y0], [x1, y1]] of sides(corners)) {
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) within = !within;
  }
  return within;
}

export function tangled(corners) {
  const turn = ([[x0, y0], [x1, y1]], [x, y]) => (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0);
  const parts = (side, [from, to]) => turn(side, from) * turn(side, to) < 0;
  const all = sides(corners);
  const doubled = all.reduce((sum, side) => sum + turn(side, corners[0]), 0);
  return Math.abs(doubled) < 2 || all.some((a) => all.some((b) => parts(a, b) && parts(b, a)));
}

// Alternating x and y, to a tenth of a pixel and within the photo.
export const onPhoto = (values, { width, height }) =>
  values.map((value, n) => clamp(Math.round(value * 10) / 10, 0, n % 2 ? height : width));

export const spanning = ([x0, y0, x1, y1]) =>
  [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];

// As much of a move as keeps the box in the photo.
export const shift = ([x0, y0, x1, y1], from, to, { width, height }) =>
  [clamp(to.x - from.x, -x0, width - x1), clamp(to.y - from.y, -y0, height - y1)];
