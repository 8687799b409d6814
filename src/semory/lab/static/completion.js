// Names and relations to finish the word that is being typed, in a box with `data-complete`.

import { fetched, form } from "./view.js";

const list = Object.assign(document.createElement("ul"), { id: "completions", role: "listbox", ariaLabel: "Names" });
document.body.append(list);

let box;
let offers = [];
let active = -1;
let asked = 0;

function show(found) {
  offers = found;
  list.replaceChildren(...offers.map(({ shown }, place) =>
    Object.assign(document.createElement("li"), { id: `offer-${place}`, role: "option", textContent: shown })));
  activate(-1);
  if (!offers.length) return;
  const { left, bottom, width } = box.getBoundingClientRect();
  Object.assign(list.style, { left: `${left + scrollX}px`, top: `${bottom + scrollY}px`, maxWidth: `${width}px` });
}

function activate(place) {
  active = place;
  for (const item of list.children) item.ariaSelected = item === list.children[active];
  describe();
}

function describe() {
  box?.setAttribute("aria-expanded", offers.length > 0);
  box?.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
}

function close() {
  asked += 1;
  show([]);
}

function take({ before }) {
  box.setRangeText(before, 0, box.selectionStart, "end");
  close();
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

form.addEventListener("drawn", describe);
form.addEventListener("focusout", close);

form.addEventListener("input", async ({ target, isTrusted }) => {
  if (!target.dataset.complete || !isTrusted) return;
  box = target;
  const turn = ++asked;
  const typed = new URLSearchParams({ before: box.value.slice(0, box.selectionStart) });
  // The view reports any failure.
  const found = await fetched(`${box.dataset.complete}&${typed}`).then((reply) => reply.json(), () => []);
  if (turn === asked) show(found);
});

form.addEventListener("keydown", (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!offers.length || !(move || ["Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  event.stopPropagation();
  if (move) activate(Math.max(0, Math.min(active + move, offers.length - 1)));
  else if (event.key === "Enter") take(offers[Math.max(active, 0)]);
  else close();
});

// A click would come too late: by then the box has lost the focus, and the list has closed.
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  const place = [...list.children].indexOf(event.target);
  if (place >= 0) take(offers[place]);
});
