// The lines of a checked derivation, each with its mark.
import { element } from "./elements.js";

const SIGNS = { "wrong": "✗", "doubtful": "!", "not checked": "?", "holds": "✓", "no claim": "·" };

export function markedLines(lines) {
  const list = element("ol", "lines");
  for (const { text, status, notes } of lines) {
    const sign = element("span", "sign", SIGNS[status]);
    sign.title = status;
    const item = element("li", status.replace(" ", "-"));
    item.append(sign, element("code", "", text), ...notes.map((note) => element("small", "", note)));
    list.append(item);
  }
  return list;
}
