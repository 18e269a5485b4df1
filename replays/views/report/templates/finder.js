// The list of sessions, and the address that holds its filters: #find&entrant=NAME&text=WORDS.

const PAGE = 50;
const FIRST_PAGE = 10; // While no filter is set.
const form = $("filters");
const index = unpack("index");
let listed = null; // The filters that the list shows.
let search = 0; // Counts up, so that a search can tell that a later one has begun.

const filters = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
const shown = (key, value) => (["outcome", "cause"].includes(key) ? words(value) : value);

const ready = index.then((entries) => {
  for (const select of form?.querySelectorAll("select") ?? []) {
    const values = [...new Set(entries.flatMap((entry) => entry[select.name]))].filter(Boolean).sort();
    select.append(...values.map((value) => new Option(plain(shown(select.name, value)), value)));
  }
  return entries;
});

async function firstStepWith(entry, text) {
  const { steps } = await unpack(`session-${entry.id}`);
  const has = (part) => part.toLowerCase().includes(text);
  return steps.findIndex((step) => has(step.title) || step.blocks.some(([, body]) => has(body))) + 1;
}

async function find() {
  const [entries, wanted] = [await ready, filters()];
  if (listed === `${wanted}`) return;
  listed = `${wanted}`;
  const mine = ++search;
  const text = wanted.get("text")?.toLowerCase();
  let found = entries.filter((entry) => [...wanted].every(([key, value]) => key === "text" || entry[key].includes(value)));
  if (text) {
    const hits = [];
    for (const [done, entry] of found.entries()) {
      if (done % PAGE === 0) $("found").textContent = `Searching: ${figure(done)} of ${figure(found.length)} sessions read.`;
      const step = await firstStepWith(entry, text);
      if (mine !== search) return;
      if (step) hits.push({ ...entry, step });
    }
    found = hits;
  }
  $("found").textContent = `${figure(found.length)} of ${counted(entries.length, "session")}.`;
  list(found, listed ? PAGE : FIRST_PAGE);
}

function list(found, most) {
  const rows = found.slice(0, most).map(({ id, step, entrant, task, outcome, quality, questions, rule }) => [
    Object.assign(el("a", "", `Session ${id}`), { href: `#${new URLSearchParams({ session: id, step: step ?? 1 })}` }),
    entrant, task, el("span", `pill ${outcome}`, words(outcome[0])), percent(quality), questions, rule.join(", "),
  ]);
  const headings = ["Session", "Entrant", "Task", "Outcome", "Q", "Questions", "Broken rules"];
  $("list").replaceChildren(...(rows.length ? [table(headings, rows)] : []));
  $("more").hidden = found.length <= most;
  $("more").onclick = () => {
    list(found, most + 4 * PAGE);
    $("list").querySelectorAll("a")[most].focus();
  };
}

async function applyFilters(wanted, returning) {
  await ready;
  for (const field of form.elements) if (field.name) field.value = wanted.get(field.name) ?? "";
  const unknown = [...wanted].find(([key, value]) => key !== "find" && form.elements.namedItem(key)?.value !== value);
  if (unknown) complain(`No session here has the ${unknown[0]} “${unknown[1]}”, so that filter is left out.`);
  if (!returning) {
    $("find").scrollIntoView();
    $("found").focus({ preventScroll: true });
  }
  await find();
}

async function route(event) {
  const wanted = new URLSearchParams(location.hash.slice(1));
  $("problem").hidden = true;
  if (wanted.has("session")) return openSession(wanted, event);
  const returning = dialog.open; // From a session to the list, where the focus stays on its link.
  dialog.close();
  if (wanted.has("find") && form) await applyFilters(wanted, returning);
  else if (location.hash && !$(location.hash.slice(1))) complain("This link leads to nothing in this report.");
}

if (form) {
  const changed = () => {
    history.replaceState(null, "", `#find&${filters()}`);
    $("problem").hidden = true;
    find();
  };
  form.oninput = changed;
  form.onsubmit = (event) => event.preventDefault();
  form.onreset = () => setTimeout(changed);
  find();
}
addEventListener("hashchange", route);
route();
