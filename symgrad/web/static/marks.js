// The lines of a checked derivation, each with its mark.
import { element } from "./elements.js";

const SIGNS = { "wrong": "✗", "not checked": "?", "holds": "✓" }; // the worst first

export function markedLines(lines) {
  const list = element("ol", "lines");
  for (const { text, marks } of lines) {
    const status = Object.keys(SIGNS).find((each) => marks.some((mark) => mark.status === each));
    const sign = element("span", "sign", SIGNS[status]);
    sign.title = status ?? "claims nothing";
    const item = element("li", status?.replace(" ", "-"));
    item.append(sign, element("code", "", text));
    for (const mark of marks.filter((each) => each.status !== "holds")) {
      item.append(element("small", "", mark.message));
    }
    list.append(item);
  }
  return list;
}
