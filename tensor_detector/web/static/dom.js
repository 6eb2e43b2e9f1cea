// Small helpers for elements. Text always goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Writing the same text again would make a screen reader repeat it.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// Lay an element over a box or point given in the frame's own pixels, at any size of display.
export function place(target, [x, y, width, height], picture) {
  const percent = (value, whole) => (value === undefined ? "" : `${(100 * value) / whole}%`);
  target.style.left = percent(x, picture.width);
  target.style.top = percent(y, picture.height);
  target.style.width = percent(width, picture.width);
  target.style.height = percent(height, picture.height);
}
