// Bring the page in line with new HTML by changing only what differs. An element that stays keeps
// its focus, its scroll position, and a click or a drag that is under way.

export function morphChildren(old, fresh) {
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = twinOf(child, next);
    if (!twin) {
      old.insertBefore(child, next);
      continue;
    }
    next = removeUpTo(next, twin).nextSibling;
    morph(twin, child);
  }
  removeUpTo(next, null);
}

// A control shows what the user last did to it, whatever its attributes now say.
export function resetControls(form) {
  for (const control of form.querySelectorAll("[name]")) {
    if (control.type === "radio") control.checked = control.defaultChecked;
    else if (control.options) for (const each of control.options) each.selected = each.defaultSelected;
    else if (control.value !== control.defaultValue) control.value = control.defaultValue;
  }
}

function twinOf(node, next) {
  if (!node.id) return next?.nodeName === node.nodeName && !next.id ? next : null;
  while (next && (next.id !== node.id || next.nodeName !== node.nodeName)) next = next.nextSibling;
  return next;
}

function removeUpTo(node, end) {
  while (node !== end) {
    const after = node.nextSibling;
    node.remove();
    node = after;
  }
  return end;
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!old.attributes) {
    old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // Opening is the user's.
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}
