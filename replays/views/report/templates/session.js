// The session viewer. The address holds its state: #session=ID&step=N&tab=NAME.
// Text from the log enters the page only as text nodes, never as markup.

const dialog = $("session");
const loaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const words = (name) => name.replaceAll("_", " ");
const figure = (value) => value?.toLocaleString("en-US", { maximumSignificantDigits: 8 }) ?? "-";
const percent = (rate) => (rate === null ? "-" : `${(100 * rate).toFixed(2)}%`);
const dollars = (cost) => (cost === null ? "cost unknown" : `$${cost && cost < 0.1 ? cost.toPrecision(2) : cost.toFixed(2)}`);
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

const TABS = [...dialog.querySelectorAll("[data-tab]")].map((button) => button.dataset.tab);
const DIFF = { "+": "added", "-": "removed", "@": "hunk" };
const CAUSES = {
  never_disclosed: "No question drew it out.",
  selector_missed: "The agent asked for it, and the simulator missed the question.",
  withheld: "It was selected, but the cap on facts held it back.",
  notice_ignored: "A notice changed the rule, and the plan stayed as it was.",
  told: "The agent was told, and broke the rule anyway.",
  in_brief: "It is in the brief or the data.",
  unanchored: "No fact of the client's explains this.",
};

let session = null;
let current = 1;
let openedHere = false; // By a link in the page, so that one step back in history closes it.

// Control characters, and the marks that reorder text, are spelt out.
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const spelt = (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
const plain = (child) => (typeof child === "string" ? child.replaceAll("\r\n", "\n").replace(CONTROLS, spelt) : child);

function el(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), className && { className });
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(plain(child));
  return node;
}

function table(headings, rows) {
  const cell = (content, at) => {
    const node = el("td", "text", content);
    node.dataset.label = headings[at];
    return node;
  };
  const head = el("thead", "", el("tr", "", headings.map((heading) => el("th", "text", heading))));
  return el("table", "data", head, el("tbody", "", rows.map((cells) => el("tr", "", cells.map(cell)))));
}

function complain(problem) {
  Object.assign($("problem"), { textContent: plain(problem), hidden: false });
}

async function unpack(id) {
  if (!$(id)?.nextSibling) await loaded; // It may be only half read.
  if (!$(id)) return null;
  const bytes = Uint8Array.from(atob($(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// Where we are

const address = (step, tab) => `#${new URLSearchParams({ session: session.score.id, step, tab })}`;
const stepLink = (step, text, tone = "") =>
  Object.assign(el("a", tone, text ?? `step ${step}`), { href: address(step, "replay") });
const eventLink = (seq, text) => stepLink(session.steps.findIndex((step) => step.seqs.includes(seq)) + 1, text);

async function openSession(wanted, event) {
  const [hash, id] = [location.hash, wanted.get("session")];
  if (id !== session?.score.id) {
    const found = await unpack(`session-${id}`);
    const facts = found && (await unpack(`task-${found.task}`));
    if (hash !== location.hash) return;
    session = found;
    if (session) fill(facts.map(amended));
  }
  if (!session) {
    dialog.close();
    return complain(`This report has no session “${id}”.`);
  }
  if (!dialog.open) {
    openedHere = Boolean(event);
    dialog.showModal();
  }
  const [step, tab] = [wanted.get("step") ?? "1", wanted.get("tab") ?? "replay"];
  show(Number(step) || 1, tab);
  ($("replay").hidden ? dialog.querySelector("[aria-selected=true]") : $("step")).focus({ focusVisible: false });
  if (Number(step) !== current) $("position").textContent += plain(` (there is no step “${step}”)`);
  else if (!TABS.includes(tab)) $("position").textContent += plain(` (there is no tab “${tab}”)`);
}

// Closing takes the session out of the history, so that Back does not open it again.
function leave(event) {
  event.preventDefault();
  if (openedHere) return history.back();
  history.replaceState(null, "", location.href.split("#")[0]);
  dialog.close();
}

function go(step, tab = "replay") {
  show(step, tab);
  history.replaceState(null, "", address(current, tab));
}

function marked(mark, back) {
  const wanted = (step, index) => step.marks.includes(mark) && (back ? index + 1 < current : index + 1 > current);
  return (back ? session.steps.findLastIndex(wanted) : session.steps.findIndex(wanted)) + 1;
}

// The replay

function amended(fact) {
  const change = session.notices.findLast((notice) => notice.fact === fact.id);
  return change ? { ...fact, text: `${fact.text} Later: ${change.notice}` } : fact;
}

function fill(facts) {
  const { score, steps } = session;
  $("session-title").textContent = plain(`${score.entrant} on ${score.task}`);
  const summary = [
    score.quality !== null && `Q ${percent(score.quality)}`,
    score.objective !== null && `objective ${figure(score.objective)}`,
    score.reference !== null && `reference ${figure(score.reference)}`,
    counted(score.questions, "question"),
    score.model_calls && `${counted(score.model_calls, "model call")}, ${dollars(score.cost_usd)}`,
    score.attempts > 1 && counted(score.attempts, "attempt"),
    `session ${score.id}, repeat ${score.repeat}`,
  ];
  const outcome = words(score.outcome) + (["error", "unfinished"].includes(score.outcome) ? ", unscored" : "");
  $("session-facts").replaceChildren(el("span", `pill ${score.outcome}`, outcome), summary.filter(Boolean).join(" · "));
  const broken = session.violations.map(({ rule, cause }) => `${rule ?? "a rule"} (${words(cause)})`).join(", ");
  $("session-why").textContent = plain(score.cause ?? session.undelivered ?? (broken && `Broke ${broken}`));
  $("steps").replaceChildren();
  steps.forEach((step, index) => {
    const cells = [el("small", "", index + 1), el("small", "", step.stage), el("b", "", step.kind), el("span", "", step.title)];
    $("steps").append(Object.assign(el("li", toneOf(step), cells), { onclick: () => go(index + 1) }));
  });
  $("asked").replaceChildren(asked());
  $("disclosures").replaceChildren(disclosures(facts));
  $("findings").replaceChildren(el("div", "", findings(facts)));
}

const toneOf = (step) => (step.marks.includes("failure") ? `${step.kind} failure` : step.kind);

function show(number, tab) {
  const tabs = [...dialog.querySelectorAll("[data-tab]")];
  const chosen = tabs.find((button) => button.dataset.tab === tab) ?? tabs[0];
  for (const button of tabs) {
    button.ariaSelected = button === chosen;
    $(button.dataset.tab).hidden = button !== chosen;
  }
  const { steps } = session;
  current = Math.max(1, Math.min(Math.trunc(number), steps.length));
  // A button that was really disabled would lose the keyboard's focus.
  $("back").ariaDisabled = current === 1;
  $("forward").ariaDisabled = current >= steps.length;
  for (const button of dialog.querySelectorAll("[data-mark]")) button.ariaDisabled = !marked(button.dataset.mark, false);
  $("position").textContent = steps.length ? `Step ${current} of ${steps.length}` : "This session never started.";
  $("step").replaceChildren(...(steps.length ? detail(steps[current - 1]) : []));
  $("step").scrollTop = 0;
  $("steps").querySelector("[aria-current]")?.removeAttribute("aria-current");
  $("steps").children[current - 1]?.setAttribute("aria-current", "step");
  $("steps").children[current - 1]?.scrollIntoView({ block: "nearest" });
}

function detail(step) {
  const facts = [`at ${clock(step.seconds)}`, step.stage && `stage ${step.stage}`, `seq ${step.seqs.join(", ")}`];
  const head = el("p", "", el("span", `pill ${toneOf(step)}`, step.kind), facts.filter(Boolean).join(" · "));
  const title = ["command", "model", "question"].includes(step.kind) ? [] : [el("h4", ""), el("h3", "", step.title)];
  return [head, ...title, ...step.blocks.flatMap(block)];
}

function block([label, text, style]) {
  if (style === "note") return [el("p", "", `${label}: ${text}`)];
  const lines = style === "diff" ? text.split("\n").map((line) => el("span", DIFF[line[0]], line)) : text;
  return text ? [el("h4", "", label), el("pre", style, lines)] : [el("h4", "", label)];
}

// What the client knew, and what came of it

const cue = ({ cue }) => cue && el("small", "", `The cue: ${cue.file} shows “${cue.shows}”. ${cue.why}`);

function asked() {
  const ids = (facts) => (facts.length ? el("code", "", facts.join(", ")) : "-");
  const rows = session.exchanges.map(({ step, selected, disclosed, withheld }, at) => {
    const { question, stage, taught, resolved } = session.questions[at];
    const reply = session.steps[step - 1].blocks.find(([label]) => label === "Reply")?.[1];
    const use = resolved ? "resolved" : taught.length ? "useful, not confirmed" : "drew no new required fact";
    const held = withheld.map(({ fact, reason }) => `${fact} (${words(reason)})`);
    return [[stepLink(step, question), el("small", "", `${stage} · ${use}`)], ids(selected), ids(held), ids(disclosed), el("p", "reply", reply)];
  });
  return rows.length ? table(["Question", "Selected", "Withheld", "Disclosed", "Said"], rows) : el("p", "empty", "No question reached the client.");
}

function disclosures(facts) {
  const broken = new Set(session.violations.flatMap((failure) => failure.facts));
  const rows = facts.map((fact) => {
    const events = session.disclosures.filter(([id]) => id === fact.id);
    const links = events.map(([, what, step]) => stepLink(step, `${what}, step ${step}`, `pill ${what === "told" ? "feasible" : "error"}`));
    const given = fact.in_brief ? "in the brief" : session.arm === "told" && "given at the start";
    const untold = !events.some(([, what]) => !what.startsWith("withheld")) && "never disclosed";
    const standing = fact.owner === "client" ? given || untold : `${words(fact.owner)}, not the client's`;
    const rules = [el("code", "", fact.rules.join(", ")), " ", broken.has(fact.id) && el("span", "pill failure", "broken")];
    return [el("code", "", fact.id), [fact.text || fact.description, !given && untold && cue(fact)], rules, [standing && el("span", "pill", standing), links]];
  });
  return table(["Fact", "What the client knows", "Rules", "In this session"], rows);
}

function findings(facts) {
  const { score, violations, candidates, spoilt, reviews } = session;
  const part = (title, headings, rows) => rows.length > 0 && [el("h3", "", title), table(headings, rows)];
  const fate = ({ fact, cause, events, nearest, ...rest }) => [
    el("p", "", el("code", "", fact), " ", facts.find(({ id }) => id === fact)?.text),
    el("small", "", words(cause), events.map((seq) => [", ", eventLink(seq)])),
    nearest.map(({ seq, question }) => el("small", "", "A question that came near: ", eventLink(seq, question))),
    cue(rest),
  ];
  const parts = [
    score.cause && [el("h3", "", "Not the agent's doing, so not scored"), el("p", "", score.cause)],
    session.undelivered && [el("h3", "", "Not submitted"), el("p", "", session.undelivered)],
    part("Broken rules", ["Rule", "Cause", "Facts behind it"], violations.map((failure) => [
      [el("code", "", failure.rule ?? "(none named)"), el("p", "", failure.message), el("small", "", `${counted(failure.count, "time")}, in ${failure.cases.join(", ")}`)],
      [el("b", "", words(failure.cause)), el("small", "", CAUSES[failure.cause])],
      failure.fates.map(fate),
    ])),
    part("Candidates, judged afterwards", ["When", "Working time", "Outcome", "Objective", "Q", "Broken rules"], candidates.map((one) => [
      [eventLink(one.seq), one.submitted && " (delivered)", one.seq === spoilt[0]?.best.seq && " (better than the one delivered)"],
      clock(one.seconds), el("span", `pill ${one.outcome}`, words(one.outcome)), figure(one.objective), percent(one.quality),
      [one.broken.join(", "), one.amended.length > 0 && el("small", "", `Changed by a later notice: ${one.amended.join(", ")}`)],
    ])),
    reviews.map((review) => part(`${review.by_model ? "Model-labelled" : "Labelled"} by ${review.source}`, ["Where", "Label", "Note"], [
      ...(review.chains ?? []).map((one) => [eventLink(one.opportunity), `Chain: ${"HCAEU".slice(0, one.steps.length) || "no hypothesis"}`, one.note]),
      ...(review.mistakes ?? []).map((one) => [eventLink(one.events[0]), `Error: ${one.category}`, one.note]),
      ...(review.misses ?? []).map((one) => [eventLink(one.question), `The selector missed ${one.fact}`, one.note]),
    ])),
  ].flat(Infinity).filter(Boolean);
  return parts.length ? parts : el("p", "empty", "No broken rule, candidate or label.");
}

// Controls

function press(event) {
  if (!dialog.open || $("replay").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const moves = { ArrowRight: current + 1, ArrowLeft: current - 1, j: current + 1, k: current - 1, g: 1, G: session.steps.length };
  const jump = [...dialog.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key.toLowerCase());
  const step = jump ? marked(jump.dataset.mark, event.shiftKey) : moves[event.key];
  if (step) {
    event.preventDefault();
    go(step);
  }
}

$("back").onclick = () => go(current - 1);
$("forward").onclick = () => go(current + 1);
$("close").onclick = dialog.oncancel = leave;
for (const button of dialog.querySelectorAll("[data-mark]")) button.onclick = () => go(marked(button.dataset.mark, false) || current);
for (const button of dialog.querySelectorAll("[data-tab]")) button.onclick = () => go(current, button.dataset.tab);
dialog.onclick = (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault(); // A link within a session adds nothing to the history.
  go(Number(new URLSearchParams(link.hash.slice(1)).get("step")));
  $("step").focus({ focusVisible: false });
};
addEventListener("keydown", press);
