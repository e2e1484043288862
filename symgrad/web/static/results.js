// The panel that shows a job's result or its refusal, and hands the result out.
import { button, element, roomIn, showTypeset } from "./elements.js";
import { fieldsOf, sameWork } from "./inputs.js";
import { fragmentOf } from "./memory.js";
import { refusal } from "./refusals.js";
import { ask, latestOnly, withContents } from "./server.js";

const NOTICE_TIME = 1500; // ms
const RESIZE_PAUSE = 200; // ms

export class Results {
  #shown; // the work whose result is on show, its files as they were read, and its room
  #wanted; // the work to ask for next, and whether the user asked

  constructor(section, tab) {
    Object.assign(this, { section, tab });
    this.part("form").addEventListener("input", () => this.#typesetAgain());
    let timer;
    new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(() => this.#fitToRoom(), RESIZE_PAUSE);
    }).observe(section);
    addEventListener("click", (event) => {
      for (const menu of section.querySelectorAll(".menu")) menu.open &&= menu.contains(event.target);
    });
  }

  part(selector) {
    return this.section.querySelector(selector);
  }

  get isCurrent() {
    return sameWork(this.#shown?.work, this.tab.inputs.work);
  }

  show(work) {
    this.#wanted = { work, asked: true };
    this.section.setAttribute("aria-busy", true);
    this.#update();
  }

  // The input has changed, so a refusal no longer applies, and the result may not.
  reconsider() {
    this.#refuse({});
  }

  #typesetAgain() {
    this.#wanted ??= { ...this.#shown, asked: false };
    this.#update();
  }

  #fitToRoom() {
    const box = this.part(".result");
    if (this.#shown && box.clientWidth && this.#shown.room !== roomIn(box)) this.#typesetAgain();
  }

  #ask(contents, view) {
    return ask(this.tab.job, contents, { ...fieldsOf(this.part("form")), ...view });
  }

  #update = latestOnly(
    async () => {
      const { work, asked, contents = await withContents(work) } = this.#wanted;
      const room = roomIn(this.part(".result"));
      return { work, asked, contents, room, reply: contents.error ? contents : await this.#ask(contents, { room }) };
    },
    ({ reply, asked, ...shown }) => {
      const stillAsked = sameWork(shown.work, this.tab.inputs.work);
      this.#wanted = null;
      this.section.setAttribute("aria-busy", false);
      if (!reply.error) this.#present(reply, shown);
      if (asked) this.#refuse(stillAsked ? reply : {});
      if (asked && stillAsked) this.#bringIntoView();
    },
  );

  #bringIntoView() {
    const { top } = this.section.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) this.section.scrollIntoView();
  }

  #refuse(reply) {
    const { inputs } = this.tab;
    this.part(".refusal").replaceChildren(...(reply.error ? [refusal(reply, this.tab)] : []));
    inputs.form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
    if (reply.field) inputs.field(reply.field)?.setAttribute("aria-invalid", true);
    const outdated = Boolean(this.#shown && (reply.error || !this.isCurrent));
    this.section.classList.toggle("outdated", outdated);
    this.part(".stale").hidden = !outdated || Boolean(reply.error);
  }

  #present({ html, copies, downloads }, shown) {
    this.#shown = shown;
    showTypeset(this.part(".result"), html);
    this.part(".tools").hidden = false;
    this.part(".copies").replaceChildren(
      ...Object.entries(copies).map(([name, text]) => copyButton(name, text)),
      ...this.#linkButton(),
    );
    this.part(".downloads").replaceChildren(...Object.entries(downloads).map(([group, files]) => {
      const row = element("p");
      const buttons = Object.entries(files).map(([title, name]) => button(title, () => this.#save(name)));
      row.append(element("small", "", group), ...buttons);
      return row;
    }));
  }

  #linkButton() {
    const { work } = this.#shown;
    const fragment = fragmentOf({ job: this.tab.job, ...work, ran: true });
    const done = Object.keys(work.files).length ? "Copied, without the file" : undefined;
    return fragment ? [copyButton("Link", new URL(fragment, location).href, done)] : [];
  }

  async #save(save) {
    this.part(".menu").open = false;
    this.section.setAttribute("aria-busy", true);
    const reply = await this.#ask(this.#shown.contents, { save });
    this.section.setAttribute("aria-busy", Boolean(this.#wanted));
    this.part(".refusal").replaceChildren(...(reply.error ? [refusal(reply, this.tab)] : []));
    if (reply.error) return;
    const href = URL.createObjectURL(reply.blob);
    Object.assign(element("a"), { href, download: reply.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), NOTICE_TIME);
  }
}

function copyButton(name, text, done = "Copied ✓") {
  const made = button(name, async (pressed) => {
    const copied = await navigator.clipboard.writeText(text).then(() => true, () => false);
    pressed.textContent = copied ? done : "The browser refused";
    setTimeout(() => (pressed.textContent = name), NOTICE_TIME);
  });
  made.setAttribute("aria-label", `Copy ${name}`);
  return made;
}
