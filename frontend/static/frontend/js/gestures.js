// What a pointer does on a Viewport: tap, drag something, pan and pinch.

const SLOP_PX = 4;
// The middle button always pans.
const MIDDLE = 1;

// `grab(event)` gives what a drag would move, with move(at), drop() and cancel(), or null to pan.
// `tap(index, at, event)` is for a press that did not move, on the element with that data-index.
export function track(view, { grab, tap }) {
  const pointers = new Map();
  let gesture = null;

  view.svg.addEventListener("pointerdown", (event) => {
    if (event.button > MIDDLE) return;
    if (event.button) event.preventDefault();
    document.activeElement.blur();
    pointers.set(event.pointerId, event);
    const index = event.target.closest("[data-index]")?.dataset.index;
    if (pointers.size > 1) gesture.held?.cancel();
    gesture = pointers.size > 1 || event.button ? { moved: true } : { start: event, index, held: grab?.(event) };
    view.svg.setPointerCapture(event.pointerId);
  });

  view.svg.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    gesture.moved ||= apart(event, gesture.start) > SLOP_PX;
    if (other) view.zoomBy(apart(event, other) / apart(last, other), view.at(other));
    else if (!gesture.moved) return;
    else if (gesture.held) gesture.held.move(view.at(event));
    else view.panBy(event.clientX - last.clientX, event.clientY - last.clientY);
  });

  function end(event) {
    if (!pointers.delete(event.pointerId) || pointers.size) return;
    const { held, moved, index } = gesture;
    if (event.type !== "pointerup") held?.cancel();
    else if (moved) held?.drop();
    else tap(index === undefined ? null : Number(index), view.at(event), event);
  }
  view.svg.addEventListener("pointerup", end);
  view.svg.addEventListener("pointercancel", end);
}

// Only panning and pinching, with `tap(index, at)` for a click.
export function explore(view, tap) {
  track(view, { tap });
}
