// Work is kept as an entry, {job, fields, files, ran}, in the browser's history and in the address.
// It goes in the fragment, which a browser sends to no server.

const LONGEST_LINK = 100_000; // characters
const DRAFT = "draft"; // a link with this only fills the form

// Null for an entry that is too long for a link. A link holds no file.
export function fragmentOf({ job, fields, files, ran }) {
  const query = new URLSearchParams(fields);
  if (!ran || Object.keys(files).length) query.set(DRAFT, "1");
  const fragment = `#${job}?${query}`;
  return fragment.length > LONGEST_LINK ? null : fragment;
}

// A bare "#check" has a job and no fields.
export function entryIn(fragment) {
  const [, job, query] = /^#?([^?]*)(\?.*)?/s.exec(fragment);
  if (!query) return { job };
  const { [DRAFT]: draft, ...fields } = Object.fromEntries(new URLSearchParams(query));
  return { job, fields, files: {}, ran: !draft };
}

// With `anew`, Back returns to what was there.
export function remember(entry, anew) {
  const fragment = fragmentOf(entry) ?? `#${entry.job}`;
  try {
    history[anew ? "pushState" : "replaceState"](entry, "", fragment);
    sessionStorage.setItem(entry.job, fragment);
  } catch {
    // Browsers ration both. The next change is remembered in its place.
  }
}

// What a job's form last held in this browser tab.
export function recalled(job) {
  return entryIn(sessionStorage.getItem(job) ?? job);
}
