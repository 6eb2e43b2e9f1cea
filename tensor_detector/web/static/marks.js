// The boxes and points that the user puts on the frozen picture, by pointer or by keyboard.

import { freeze } from "./camera.js";
import { $, element, place } from "./dom.js";
import { state, update, watch } from "./state.js";

const CLICK_REACH = 6; // screen pixels that a finger may slip without it being a drag
const KEY_STEP = 0.01; // of the picture's width
const SMALL = 70; // screen pixels; a box smaller than this has its button outside
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const frame = $("frame");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const scale = () => frame.getBoundingClientRect().width / state.picture.width;
let drag = null;

function pixelUnder(event) {
  const { left, top } = frame.getBoundingClientRect();
  return [
    clamp((event.clientX - left) / scale(), 0, state.picture.width),
    clamp((event.clientY - top) / scale(), 0, state.picture.height),
  ];
}

function markBetween([x0, y0], [x1, y1]) {
  const [width, height] = [Math.abs(x1 - x0), Math.abs(y1 - y0)];
  if (Math.max(width, height) * scale() < CLICK_REACH) return [x0, y0];
  return [Math.min(x0, x1), Math.min(y0, y1), width, height];
}

function holdsCentre([x, y, width = 0, height = 0], [left, top, across = 0, down = 0]) {
  const [centreX, centreY] = [left + across / 2, top + down / 2];
  return x <= centreX && centreX <= x + width && y <= centreY && centreY <= y + height;
}

// A mark on top of an earlier one is a second try at it; elsewhere it is another instance.
function withMark(marks, mark) {
  return [...marks.filter((old) => !holdsCentre(old, mark) && !holdsCentre(mark, old)), mark];
}

export function addBox() {
  if (state.work || !freeze()) return;
  const { width, height } = state.picture;
  update({ marks: [...state.marks, [0.375 * width, 0.375 * height, width / 4, height / 4]] });
  $("marks").lastChild.focus();
}

function nudged([x, y, width, height], [right, down], resizing) {
  const { picture } = state;
  const step = KEY_STEP * picture.width;
  if (resizing && width !== undefined) {
    width = clamp(width + right * step, step, picture.width - x);
    height = clamp(height + down * step, step, picture.height - y);
  } else {
    x = clamp(x + right * step, 0, picture.width - (width ?? 0));
    y = clamp(y + down * step, 0, picture.height - (height ?? 0));
  }
  return width === undefined ? [x, y] : [x, y, width, height];
}

function change(index, ...replacement) {
  const { marks, work } = state;
  if (work) return;
  update({ marks: [...marks.slice(0, index), ...replacement, ...marks.slice(index + 1)] });
  if (replacement.length) $("marks").children[index].focus();
}

function elementOf(mark, index) {
  const remove = element("button", { ariaLabel: "Remove this mark", tabIndex: -1 }, "×");
  const shown = element("div", { className: "box mark", tabIndex: 0, role: "group" }, remove);
  shown.ariaLabel = "Mark: arrows move it, Shift and arrows resize it, Delete removes it";
  shown.classList.toggle("point", mark.length === 2);
  shown.classList.toggle("small", Math.min(mark[2] ?? 0, mark[3] ?? 0) * scale() < SMALL);
  place(shown, mark, state.picture);
  remove.onclick = () => change(index);
  shown.onkeydown = (event) => {
    if (event.key in ARROWS) change(index, nudged(mark, ARROWS[event.key], event.shiftKey));
    else if (["Delete", "Backspace"].includes(event.key)) change(index);
    else if (event.key === "Enter") $("name").focus();
    else return;
    event.preventDefault();
  };
  return shown;
}

watch(["marks"], () => $("marks").replaceChildren(...state.marks.map(elementOf)));

frame.onpointerdown = (event) => {
  if (!event.isPrimary || event.button || event.target.closest("button")) return;
  if (state.work || !freeze()) return;
  event.preventDefault();
  frame.setPointerCapture(event.pointerId);
  drag = { start: pixelUnder(event), before: state.marks };
  frame.onpointermove(event);
};

frame.onpointermove = (event) => {
  if (!drag || !event.isPrimary || !state.frozen) return;
  update({ marks: withMark(drag.before, markBetween(drag.start, pixelUnder(event))) });
};

frame.onpointerup = (event) => {
  if (!drag || !event.isPrimary) return;
  frame.onpointermove(event);
  drag = null;
  // On a phone, the keyboard would come up over the picture.
  if (event.pointerType === "mouse") $("name").select();
};

frame.onpointercancel = () => {
  if (drag && state.frozen) update({ marks: drag.before });
  drag = null;
};
