// A job's form. Its `work` is the fields that differ from their defaults, and the chosen files.

export function sameWork(one, other) {
  const key = ({ fields, files }) =>
    JSON.stringify([fields, Object.entries(files).map(([at, f]) => [at, f.name, f.size, f.lastModified])]);
  return Boolean(one && other) && key(one) === key(other);
}

export function fieldsOf(form) {
  const fields = {};
  for (const field of form.querySelectorAll("[name]:enabled:not([type=file])")) {
    const value = field.type === "checkbox" ? (field.checked ? "on" : "") : field.value;
    if (value && !field.selectedOptions?.[0].defaultSelected) fields[field.name] = value;
  }
  return fields;
}

export class Inputs {
  #files = {};

  constructor(form) {
    this.form = form;
    for (const field of form.querySelectorAll("input, textarea")) {
      Object.assign(field, { spellcheck: false, autocapitalize: "off", autocomplete: "off" });
    }
    form.addEventListener("input", () => this.#offerWhatApplies());
    for (const source of form.querySelectorAll(".source")) this.#acceptFile(source);
    this.#acceptDrops(form.parentElement);
    this.#offerWhatApplies();
  }

  get work() {
    return { fields: fieldsOf(this.form), files: { ...this.#files } };
  }

  set work({ fields, files }) {
    this.form.reset();
    this.#files = { ...files };
    this.assign(fields);
  }

  assign(fields) {
    for (const field of this.form.querySelectorAll("[name]:not([type=file])")) {
      const value = fields[field.name];
      if (value === undefined || (field.options && ![...field.options].some((o) => o.value === value))) continue;
      if (field.type === "checkbox") field.checked = Boolean(value);
      else field.value = value;
      if (value) field.closest("details")?.toggleAttribute("open", true); // no setting stays out of sight
    }
    this.#offerWhatApplies();
  }

  field(name) {
    return this.form.querySelector(`[name="${CSS.escape(name)}"]:enabled`);
  }

  leadTo(field) {
    field.closest("details")?.toggleAttribute("open", true);
    if (field.type === "file") field.click();
    else field.focus();
  }

  #offerWhatApplies() {
    for (const part of this.form.querySelectorAll("[data-for]")) {
      part.hidden = !part.dataset.for.split(" ").includes(this.field(part.dataset.by).value);
      for (const field of part.querySelectorAll("[name]")) field.disabled = part.hidden;
    }
    for (const source of this.form.querySelectorAll(".source")) {
      const file = this.#files[source.querySelector("[type=file]").name];
      source.querySelector("textarea").hidden = Boolean(file);
      source.querySelector(".file span").textContent = file?.name ?? "";
      for (const part of source.querySelectorAll(".preview, .file button")) part.hidden = !file;
    }
  }

  #choose(source, file) {
    const { name } = source.querySelector("[type=file]");
    if (file) this.#files[name] = file;
    else delete this.#files[name];
    source.closest("details")?.toggleAttribute("open", true);
    this.form.dispatchEvent(new Event("input"));
    const main = this.form.querySelector(".source textarea"); // hidden if a file stands in for it
    const isComplete = this.form.checkValidity() && (main.hidden || main.value);
    if (file && isComplete) this.form.dispatchEvent(new Event("filechosen"));
  }

  #acceptFile(source) {
    const chooser = source.querySelector("[type=file]");
    chooser.addEventListener("input", (event) => event.stopPropagation());
    chooser.addEventListener("change", () => {
      if (chooser.files.length) this.#choose(source, chooser.files[0]);
      chooser.value = ""; // or choosing the same file again would change nothing
    });
    source.querySelector(".file button").addEventListener("click", () => this.#choose(source, null));
  }

  // A file goes to the field that it is dropped on, or else to the first that takes one.
  #acceptDrops(main) {
    const target = (event) => event.target.closest?.(".source") ?? main.querySelector(".source");
    const unmark = () => main.querySelector(".target")?.classList.remove("target");
    main.addEventListener("dragover", (event) => {
      if (!event.dataTransfer.types.includes("Files") || !target(event)) return;
      event.preventDefault();
      target(event).classList.add("target");
    });
    main.addEventListener("dragleave", unmark);
    main.addEventListener("drop", (event) => {
      unmark();
      if (!event.dataTransfer.files.length || !target(event)) return;
      event.preventDefault();
      this.#choose(target(event), event.dataTransfer.files[0]);
    });
  }
}
