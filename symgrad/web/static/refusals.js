// An error, with the place of the fault marked and a button for each remedy.
import { button, element } from "./elements.js";

export function refusal({ error, place, actions = [] }, tab) {
  const note = element("div", "error");
  note.setAttribute("role", "alert");
  note.append(element("p", "", error));
  if (place) note.append(excerpt(place));
  const remedies = element("p", "remedies");
  remedies.append(...actions.map((action) => button(action.text, () => tab.act(action))));
  if (place) remedies.append(...showButton(place, tab.inputs));
  if (remedies.children.length) note.append(remedies);
  return note;
}

function excerpt({ before, at, after }) {
  const code = element("code");
  code.append(before, element("mark", "", at || " "), after);
  return code;
}

function showButton({ before, at, after }, inputs) {
  const quoted = before + at + after;
  const fields = inputs.form.querySelectorAll(":is(textarea, input:not([type])):enabled");
  const field = [...fields].find((each) => !each.hidden && each.value.includes(quoted));
  if (!field) return [];
  return [button("Go to the place", () => {
    const start = field.value.indexOf(quoted) + before.length;
    field.setSelectionRange(start, start + at.length);
    inputs.leadTo(field);
  })];
}
