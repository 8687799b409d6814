// Stepping and playing. A step counts from the state, which is ahead of the view on a quick click.

import { change, form, record, state } from "./view.js";

const STEP_MS = 700;

let timer;

const last = () => Number(document.getElementById("stepper")?.dataset.last ?? 0);
const current = () => Math.min(Number(state.get("step") || last()), last());

export function pause() {
  clearInterval(timer);
  timer = null;
  label();
}

function label() {
  const button = document.getElementById("play");
  if (button) button.textContent = timer ? "Pause" : "Play";
}

function goTo(step) {
  change({ step: Math.max(0, Math.min(step, last())) });
  record();
  if (step >= last()) pause();
}

function play() {
  timer = setInterval(() => goTo(current() + 1), STEP_MS);
  label();
  goTo(current() < last() ? current() + 1 : 0);
}

form.addEventListener("drawn", label);

form.addEventListener("click", ({ target }) => {
  if (target.id === "play") (timer ? pause : play)();
  if (target.dataset.step) {
    pause();
    goTo(current() + Number(target.dataset.step));
  }
});
