// Asking symgrad. Whatever goes wrong comes back as a reply with an `error`.

// The work with its files read, or the refusal of one that is no longer as it was chosen.
export async function withContents({ fields, files }) {
  const read = {};
  for (const [field, file] of Object.entries(files)) {
    try {
      read[field] = new File([await file.arrayBuffer()], file.name, file);
    } catch {
      return {
        error: `${file.name} has changed or moved since it was chosen. A browser may read it again only if you choose it again.`,
        actions: [{ text: `Choose ${file.name} again`, fill: field }],
      };
    }
  }
  return { fields, files: read };
}

export async function ask(job, { fields, files }, view) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, ...files })) body.append(name, value);
  try {
    const response = await fetch(`/${job}?${new URLSearchParams(view)}`, { method: "POST", body });
    const [, name] = /filename=(.+)/.exec(response.headers.get("Content-Disposition")) ?? [];
    return name ? { name, blob: await response.blob() } : await response.json();
  } catch {
    return { error: "symgrad does not answer. Is “symgrad serve” still running?" };
  }
}

// One request at a time. What is asked meanwhile is asked once, afterwards, and only that counts.
export function latestOnly(request, show) {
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
