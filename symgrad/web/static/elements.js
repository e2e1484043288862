// Making elements. Text only ever goes in as text.
export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function button(text, action) {
  const made = Object.assign(element("button", "", text), { type: "button" });
  made.addEventListener("click", () => action(made));
  return made;
}

// The length of a line in `box`, in em, within what symgrad typesets for.
export function roomIn(box) {
  const em = parseFloat(getComputedStyle(box).fontSize);
  return Math.max(12, Math.min(44, Math.floor(box.clientWidth / em) - 1));
}

// The server knows the room but not this computer's fonts, so what is still too wide is made smaller.
export function showTypeset(box, html) {
  box.innerHTML = html; // escaped by symgrad's HTML printer
  for (const part of box.querySelectorAll(".maths, .table")) {
    const share = part.clientWidth / part.scrollWidth;
    if (share < 1) part.style.fontSize = `${Math.max(0.65, 0.98 * share)}em`;
  }
}
