// Each plant as a small picture, painted when it scrolls into sight.
import { element } from "../elements.js";

const SIDE_PX = 128;

export class Gallery {
  constructor(list, choose) {
    // A plant keeps its button, or a click that ends a typed damage would lose its target.
    Object.assign(this, { list, buttons: new WeakMap(), boxes: new WeakMap(), visible: new Set() });
    this.observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        this.visible[isIntersecting ? "add" : "delete"](target);
        this.paint(target);
      }
    });
    list.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (!button) return;
      button.blur();
      choose([...list.children].indexOf(button));
    });
  }

  use(picture) {
    this.picture = picture;
    for (const button of this.visible) this.paint(button);
  }

  // A canvas out of sight gives its memory back.
  paint(button) {
    const canvas = button.firstChild;
    canvas.width = canvas.height = this.visible.has(button) ? SIDE_PX : 0;
    if (canvas.width) this.picture?.cut(canvas, this.boxes.get(button), 1.2);
  }

  button(box) {
    if (!this.buttons.has(box)) {
      const canvas = Object.assign(element("canvas"), { width: 0, height: 0 });
      const button = Object.assign(element("button", "", canvas, ""), { tabIndex: -1 });
      this.buttons.set(box, button);
      this.boxes.set(button, box);
    }
    return this.buttons.get(box);
  }

  show(marks) {
    const buttons = marks.map(({ box }) => this.button(box));
    const wanted = new Set(buttons);
    for (const button of [...this.list.children].filter((child) => !wanted.has(child))) {
      this.observer.unobserve(button);
      this.visible.delete(button);
      button.remove();
    }
    let next = this.list.firstChild;
    marks.forEach(({ kind, text }, index) => {
      const button = buttons[index];
      if (button === next) next = next.nextSibling;
      else this.observer.observe(this.list.insertBefore(button, next));
      const ariaLabel = `Plant ${index + 1}: ${text || kind}`;
      if (button.className === kind && button.ariaLabel === ariaLabel) return;
      Object.assign(button, { className: kind, ariaLabel }).lastChild.data = text;
    });
  }

  choose(index) {
    const button = this.list.children[index];
    if (button === this.chosen) return;
    this.chosen?.removeAttribute("aria-current");
    this.chosen = button;
    button?.setAttribute("aria-current", true);
    if (!button) return;
    // Only the list scrolls: on a phone, the page must not leave the photo.
    const top = button.offsetTop;
    const least = top + button.offsetHeight - this.list.clientHeight + 4;
    this.list.scrollTop = Math.max(Math.min(this.list.scrollTop, top - 4), least);
  }
}
