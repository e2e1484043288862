// The three jobs, each a form and its results, and the way between them and the browser's history.
import { button } from "./elements.js";
import { EXAMPLES } from "./examples.js";
import { previewFiles, readWhileTyping } from "./glances.js";
import { Inputs, sameWork } from "./inputs.js";
import { entryIn, recalled, remember } from "./memory.js";
import { Results } from "./results.js";

class Tab {
  #ran = false; // whether the work in the form was run as it stands
  #example = { fields: {}, files: {} }; // what the form holds if nothing in it is the user's
  #replaced; // the user's work, which an example took the place of

  constructor(main) {
    const [form, section] = main.children;
    this.main = main;
    this.job = main.dataset.job;
    this.inputs = new Inputs(form);
    this.results = new Results(section, this);
    form.addEventListener("input", () => this.#changed());
    form.addEventListener("filechosen", () => this.run());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.run();
    });
    form.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      if (event.key === "Enter") form.requestSubmit();
      if (event.key === "z" && this.#replaced && this.#holdsExample) {
        event.preventDefault();
        this.#undo();
      }
    });
    main.querySelector(".undo button").addEventListener("click", () => this.#undo());
    for (const [name, fields] of Object.entries(EXAMPLES[this.job])) {
      form.querySelector(".examples").append(button(name, () => this.#tryExample(fields)));
    }
  }

  fill(entry) {
    this.inputs.work = entry;
    this.#ran = entry.ran;
    this.results.reconsider();
    this.inputs.form.dispatchEvent(new Event("filled"));
  }

  open() {
    this.#remember();
    if (this.#ran && !this.results.isCurrent) this.run();
  }

  run() {
    this.#ran = true;
    this.#remember();
    this.results.show(this.inputs.work);
  }

  // A remedy's button.
  act({ set, fill }) {
    if (fill) return this.inputs.leadTo(this.inputs.field(fill));
    this.inputs.assign(set);
    this.inputs.form.dispatchEvent(new Event("input"));
    this.inputs.form.requestSubmit();
  }

  #remember(anew = false) {
    remember({ job: this.job, ...this.inputs.work, ran: this.#ran }, anew);
  }

  // Work that was run keeps its place in the history, and the edit starts a new one.
  #changed() {
    const anew = this.#ran;
    this.#ran = false;
    this.#remember(anew);
    this.results.reconsider();
  }

  get #holdsExample() {
    return sameWork(this.inputs.work, this.#example);
  }

  #replace(entry, replaced) {
    this.#replaced = replaced;
    this.main.querySelector(".undo").hidden = !replaced;
    this.fill(entry);
    this.#remember(true);
    this.open();
  }

  #tryExample(fields) {
    const { work } = this.inputs;
    const isOwn = !this.#holdsExample && Object.keys({ ...work.fields, ...work.files }).length > 0;
    this.#replace({ fields, files: {}, ran: true }, isOwn ? { ...work, ran: this.#ran } : this.#replaced);
    this.#example = this.inputs.work;
  }

  #undo() {
    this.#replace(this.#replaced, null);
  }
}

const tabs = [...document.querySelectorAll("main")].map((main) => new Tab(main));
readWhileTyping(tabs[0]);
tabs.forEach(previewFiles);

function openAddress() {
  const entry = history.state ?? entryIn(location.hash);
  const current = tabs.find((tab) => tab.job === entry.job) ?? tabs[0];
  for (const tab of tabs) tab.main.hidden = tab !== current;
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${current.job}`);
  }
  if (entry.fields) current.fill(entry);
  current.open();
}

for (const tab of tabs) {
  const entry = recalled(tab.job);
  if (entry.fields) tab.fill(entry);
}
addEventListener("popstate", openAddress);
openAddress();
