// What each control does.

import "./completion.js";
import { pause } from "./stepper.js";
import { busyWith, change, complain, complainAfterView, fetched, form, open, record, remember } from "./view.js";

const valuesOf = (element) => JSON.parse(element.dataset.set ?? "{}");
const dismiss = () => complain({ message: "" });

// A new question starts from its first answer and its last step.
function set(values) {
  pause();
  const same = Object.keys(values).every((name) => ["step", "answer", "search"].includes(name));
  change({ ...(!same && { step: null, answer: null }), ...values });
}

// The server keeps what it is sent under a key, and answers with the values that show it.
async function post(element, options, body) {
  if (body?.size > form.dataset.mostBytes) throw new Error(form.dataset.tooLarge);
  const address = new URL(element.dataset.post, location);
  for (const [name, value] of options) address.searchParams.append(name, value);
  const { key, values } = await (await busyWith(fetched(address, { method: "POST", body }))).json();
  remember(key);
  set(values);
  record();
}

function optionsBeside(button) {
  const options = button.closest("[data-options]")?.querySelectorAll("[data-option]") ?? [];
  return [...options].map((each) => [each.dataset.option, each.value]);
}

form.addEventListener("submit", (event) => event.preventDefault());

form.addEventListener("input", ({ target }) => {
  if (!target.name) return;
  set({ [target.name]: target.value, ...valuesOf(target) });
  if (target.type !== "range") record(); // A whole drag is one entry in the history.
});

form.addEventListener("change", ({ target }) => {
  if (target.type === "range") record();
  if (!target.files?.length) return;
  post(target, [["name", target.files[0].name]], target.files[0]).catch(complainAfterView);
  target.value = ""; // The same file may be chosen again, once it is mended.
});

form.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.id === "dismiss") {
    dismiss();
    form.querySelector("main :is(input, button)")?.focus({ preventScroll: true });
  } else if (button?.dataset.post) {
    post(button, optionsBeside(button)).catch(complainAfterView);
  } else if (button?.dataset.set) {
    set(valuesOf(button));
    record();
  }
});

addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());

addEventListener("popstate", () => {
  pause();
  open();
});

// Each page's link leads back to its last view.
addEventListener("pageshow", () => {
  for (const link of form.querySelectorAll("nav a")) {
    if (link.ariaCurrent) link.onclick = (event) => event.preventDefault();
    else link.search = sessionStorage.getItem(link.pathname) ?? "";
  }
});

open();
