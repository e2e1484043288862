import { EXAMPLES } from "./examples.js";

const SIGNS = { "wrong": "✗", "not checked": "?", "holds": "✓" }; // the worst first
const TYPING_PAUSE = 200; // ms

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function button(text, action) {
  const made = Object.assign(element("button", "", text), { type: "button" });
  made.addEventListener("click", () => action(made));
  return made;
}

async function ask(job, form) {
  try {
    const response = await fetch(`/${job}`, { method: "POST", body: new FormData(form) });
    return await response.json();
  } catch {
    return { error: "symgrad does not answer. Is “symgrad serve” still running?" };
  }
}

// One request at a time. What is asked meanwhile is asked once, afterwards, and only that counts.
function latestOnly(request, show) {
  let running = false;
  let stale = false;
  return async () => {
    stale = true;
    if (running) return;
    running = true;
    let reply;
    while (stale) {
      stale = false;
      reply = await request();
    }
    running = false;
    show(reply);
  };
}

function showError(form, { error, field }) {
  form.querySelector(".error")?.remove();
  if (!error) return;
  const note = element("pre", "error", error);
  note.setAttribute("role", "alert");
  const label = field && form.elements[field].closest("label");
  if (label) (label.closest(".pair") ?? label).after(note);
  else form.querySelector(".go").before(note);
}

function copyBar(copies) {
  const bar = element("p", "copies");
  for (const [name, text] of Object.entries(copies)) {
    bar.append(button(`Copy ${name}`, async (pressed) => {
      const copied = await navigator.clipboard.writeText(text).then(() => true, () => false);
      pressed.textContent = copied ? "Copied ✓" : "The browser refused";
      setTimeout(() => (pressed.textContent = `Copy ${name}`), 1500);
    }));
  }
  return bar;
}

function markedLines(lines) {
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

function showResult(section, { html, copies, lines }) {
  section.innerHTML = html; // escaped by symgrad's HTML printer
  if (lines) section.prepend(markedLines(lines));
  if (copies) section.prepend(copyBar(copies));
}

function setUp(main) {
  const job = main.dataset.job;
  const [form, section] = main.children;
  const run = latestOnly(() => ask(job, form), (reply) => {
    section.setAttribute("aria-busy", false);
    section.classList.toggle("outdated", Boolean(reply.error));
    showError(form, reply);
    if (!reply.error) showResult(section, reply);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    section.setAttribute("aria-busy", true);
    run();
  });
  form.addEventListener("input", () => section.classList.add("outdated"));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  for (const field of form.querySelectorAll("input, textarea")) {
    Object.assign(field, { spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  }
  for (const [name, fields] of Object.entries(EXAMPLES[job])) {
    form.querySelector(".examples").append(button(name, () => {
      form.reset();
      for (const [field, value] of Object.entries(fields)) form.elements[field].value = value;
      form.dispatchEvent(new Event("input"));
      form.requestSubmit();
    }));
  }
  return form;
}

function readWhileTyping(form) {
  const place = form.querySelector(".reading");
  const request = () => (form.elements.cost.value.trim() ? ask("read", form) : {});
  const read = latestOnly(request, (reply) => {
    place.innerHTML = reply.html ?? "";
    if (reply.error) showError(form, reply);
  });
  let timer;
  form.addEventListener("input", () => {
    showError(form, {});
    clearTimeout(timer);
    timer = setTimeout(read, TYPING_PAUSE);
  });
}

function offerWhatApplies(form) {
  const update = () => {
    for (const label of form.querySelectorAll("[data-for]")) {
      const applies = label.dataset.for.split(" ").includes(form.elements.find.value);
      label.hidden = label.control.disabled = !applies;
    }
  };
  form.addEventListener("input", update);
  update();
}

// The table is either the text or the file, whichever was given last.
function acceptFiles(form) {
  const { table, file, model } = form.elements;
  table.addEventListener("input", () => (file.value = ""));
  file.addEventListener("change", () => {
    table.value = "";
    if (model.value) form.requestSubmit();
    else model.focus();
  });
  const main = form.parentElement;
  main.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    table.classList.add("target");
  });
  main.addEventListener("dragleave", () => table.classList.remove("target"));
  main.addEventListener("drop", (event) => {
    table.classList.remove("target");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    file.files = event.dataTransfer.files;
    file.dispatchEvent(new Event("change"));
  });
}

function showJob() {
  const job = Object.keys(EXAMPLES).find((each) => location.hash === `#${each}`) ?? "derive";
  for (const main of document.querySelectorAll("main")) main.hidden = main.dataset.job !== job;
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${job}`);
  }
}

const [derive, , fit] = [...document.querySelectorAll("main")].map(setUp);
readWhileTyping(derive);
offerWhatApplies(derive);
acceptFiles(fit);
addEventListener("hashchange", showJob);
showJob();
