// What is shown before a job runs: how a cost was read, and the first rows of a file.
import { element, roomIn, showTypeset } from "./elements.js";
import { refusal } from "./refusals.js";
import { ask, latestOnly, withContents } from "./server.js";

const TYPING_PAUSE = 200; // ms

// Each box has a fixed height, so that nothing below it moves while one types.
function glance(tab, box, request, show) {
  const update = latestOnly(() => request(tab.inputs.work), (reply) => {
    if (reply.error) box.replaceChildren(refusal(reply, tab));
    else show(reply);
  });
  let timer;
  for (const event of ["input", "filled"]) {
    tab.inputs.form.addEventListener(event, () => {
      clearTimeout(timer);
      timer = setTimeout(update, TYPING_PAUSE);
    });
  }
}

export function readWhileTyping(tab) {
  const box = tab.inputs.form.querySelector(".reading");
  const request = (work) => (work.fields.cost?.trim() ? ask("read", work, { room: roomIn(box) }) : {});
  glance(tab, box, request, ({ html = "" }) => showTypeset(box, html));
}

// A table shows the rows that were found in it, and a document its first lines.
export function previewFiles(tab) {
  for (const box of tab.inputs.form.querySelectorAll(".preview")) {
    const { name } = box.parentElement.querySelector("[type=file]");
    const request = async ({ fields, files }) => {
      if (!files[name]) return {};
      const contents = await withContents({ fields, files: { [name]: files[name] } });
      return contents.error ? contents : ask(box.dataset.asks, { fields, files: { file: contents.files[name] } }, {});
    };
    glance(tab, box, request, (reply) => box.replaceChildren(reply.rows ? table(reply) : element("pre", "", reply.text)));
  }
}

function table({ caption, header, rows }) {
  const made = element("table");
  made.createCaption().textContent = caption;
  made.insertRow().append(...header.map((text) => element("th", "", text)));
  for (const row of rows) made.insertRow().append(...row.map((text) => element("td", "", text)));
  return made;
}
