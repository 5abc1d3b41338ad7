// The server renders everything. This script sends forms in place, and reads the page again when the hub has news.

const POLL_MS = 30_000; // steps that notify nobody
const HURRY_MS = 3_000; // a task is under way, or the hub or its stream is out of reach
const REST_MS = 1_000; // between two readings, however busy the hub is
const SCRIPTED = { "x-console": "1" };
const STATES = { synced: "hub · synced", offline: "hub · offline. Tasks go on.", expired: "hub · your sign-in has expired." };

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const sync = document.getElementById("sync");
const csrf = document.querySelector("meta[name=csrf]");
let syncedAt = Date.now();

// Times

function span(ms) {
  const [size, unit] = [[86_400_000, "d"], [3_600_000, "h"], [60_000, "min"]].find(([least]) => ms >= least) ?? [1000, "s"];
  return `${Math.floor(ms / size)} ${unit}`;
}

function tellTimes() {
  for (const time of all("time[datetime]")) {
    const instant = new Date(time.dateTime);
    const ago = Date.now() - instant;
    time.title = instant.toLocaleString();
    const relative = Math.abs(ago) < 60_000 ? "just now" : ago > 0 ? `${span(ago)} ago` : `in ${span(-ago)}`;
    const wording = "exact" in time.dataset ? instant.toLocaleString("sv") : relative;
    if (time.textContent !== wording) time.textContent = wording;
  }
  if (sync) sync.querySelector("time").textContent = sync.dataset.state === "synced" ? `${span(Date.now() - syncedAt)} ago` : "";
}

function setState(state) {
  if (state === "synced") syncedAt = Date.now();
  if (sync.dataset.state !== state) sync.querySelector("span").textContent = STATES[state];
  sync.dataset.state = state;
  sync.querySelector("a").hidden = state !== "expired";
  tellTimes();
}

// Keeping the page current

// What the server last sent for each node. Comparing with that, and not with the page, spares whatever the person
// has typed, opened or focused in a part that did not change.
const served = new WeakMap();

function remember(node) {
  served.set(node, node.cloneNode(false));
  node.childNodes.forEach(remember);
  return node;
}

// A form is the same form only while it is about the same thing, so that no click lands on something unseen.
const identity = (node) =>
  node.nodeName === "FORM"
    ? node.getAttribute("action") + node.querySelector("[name=_fixed]")?.value
    : `${node.nodeName} ${node.getAttribute?.("id") ?? ""} ${node.getAttribute?.("name") ?? ""}`;

function update(node, fresh) {
  const before = served.get(node);
  served.set(node, fresh.cloneNode(false));
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (before.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...before.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (before.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
  if (!node.matches(".outcome, time, [data-copy]")) updateChildren(node, fresh);
}

function updateChildren(node, fresh) {
  const known = Map.groupBy([...node.childNodes].filter((child) => served.has(child)), identity);
  const pairs = [...fresh.childNodes].map((child) => [known.get(identity(child))?.shift(), child]);
  for (const gone of [...known.values()].flat()) gone.remove();
  let next = node.firstChild;
  for (const [old, child] of pairs) {
    if (old) update(old, child);
    if (old && old === next) next = next.nextSibling;
    else node.insertBefore(old ?? remember(child), next);
  }
}

async function readPage() {
  let response, page;
  try {
    response = await fetch(location.href, { headers: SCRIPTED, signal: AbortSignal.timeout(15_000) });
    page = await parse(response);
  } catch {
    return setState("offline");
  }
  if (response.status === 401) return setState("expired");
  if ([403, 404].includes(response.status)) return location.reload(); // gone, or no longer this person's to see
  if (!response.ok || !page.getElementById("sync")) return setState("offline"); // a busy hub, or a proxy's own page
  document.title = page.title;
  csrf.content = page.querySelector("meta[name=csrf]").content;
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) update(part, fresh);
  }
  setState("synced");
}

// One reading at a time, so that an old answer never lands on a newer one.
let reading = Promise.resolve();
const refresh = () => (reading = reading.then(readPage, readPage));

async function follow() {
  const tabs = new BroadcastChannel("hub");
  let streaming = true;
  let wake = () => {};
  const hear = (connected) => {
    streaming = connected;
    wake();
  };
  tabs.onmessage = ({ data }) => hear(data);
  for (const event of ["online", "offline", "visibilitychange"]) addEventListener(event, () => wake());
  // Only the tab that holds the lock has a stream. It tells the others, and one of them takes over when it closes.
  navigator.locks?.request("hub", () =>
    listen((connected) => {
      tabs.postMessage(connected);
      hear(connected);
    }),
  );
  for (;;) {
    const news = new Promise((resolve) => (wake = resolve));
    const began = performance.now();
    await refresh();
    // A page that takes long to make, or that nobody looks at, is read less often.
    const rest = Math.max(document.hidden ? 10 * REST_MS : REST_MS, 5 * (performance.now() - began));
    await Promise.race([pause(Math.min(rest, POLL_MS)), new Promise((resolve) => (document.onvisibilitychange = resolve))]);
    const hurry = !streaming || sync.dataset.state !== "synced" || document.querySelector("[data-under-way]");
    await Promise.race([news, pause(hurry ? HURRY_MS : POLL_MS)]);
  }
}

async function listen(tell) {
  for (;;) {
    const stream = new EventSource("/console/stream");
    for (const event of ["open", "notification"]) stream.addEventListener(event, () => tell(true));
    await new Promise((resolve) => (stream.onerror = resolve));
    stream.close();
    tell(false);
    await pause(HURRY_MS);
  }
}

// Forms

// A form whose outcome is not known yet is sent again under the same key, so it takes effect once.
const unanswered = new WeakMap();

function request(form, submitter) {
  const data = new FormData(form, submitter);
  const file = form.querySelector("[type=file]")?.files[0];
  const fields = new URLSearchParams([...data].filter(([name, value]) => !(value instanceof File || (file && name[0] === "_"))));
  if (file) fields.set("name", file.name);
  const content = `${fields} ${file?.lastModified}`;
  if (unanswered.get(form)?.content !== content) unanswered.set(form, { content, key: crypto.randomUUID() });
  fields.set("idempotencyKey", unanswered.get(form).key);
  const address = form.getAttribute("action") + (file ? `?${fields}` : "");
  return fetch(address, { method: "POST", body: file ?? fields, headers: { ...SCRIPTED, "x-csrf": csrf.content } });
}

function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
}

async function send(form, submitter) {
  const outcome = form.querySelector(".outcome");
  if (form.closest(".card")) {
    await refresh();
    if (!form.isConnected) return; // the card now says who handled it
  }
  let response, next, answer;
  try {
    response = await request(form, submitter);
    next = response.headers.get("location");
    answer = (await parse(response)).getElementById("outcome");
  } catch {
    // told below, as is a proxy that answers in the hub's place
  }
  if (!next && !answer) return outcome.replaceChildren(notice("The hub did not answer. It is safe to send this again."));
  if (!answer?.hasAttribute("data-goes-on")) unanswered.delete(form);
  if (next && !(sync && next === location.pathname + location.search)) return location.assign(next);
  outcome.replaceChildren(...(answer ? [answer] : []));
  outcome.firstElementChild?.removeAttribute("id");
  outcome.scrollIntoView({ block: "nearest" });
  if (response.ok) form.reset();
  if (sync) await refresh();
}

addEventListener("submit", async (event) => {
  const form = event.target;
  const question = form.getAttribute("data-sure");
  if (form.hasAttribute("aria-busy") || (question && !confirm(question))) return event.preventDefault();
  if (!form.hasAttribute("data-scripted")) return;
  event.preventDefault();
  form.setAttribute("aria-busy", "true");
  await send(form, event.submitter).finally(() => form.removeAttribute("aria-busy"));
});

// Enter in a card's text field would press its first button, and a decision takes a deliberate press.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".card input")) event.preventDefault();
});

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
  await pause(1500);
  target.textContent = "Copy";
});

for (const field of all("[data-from-fragment]")) {
  field.value = location.hash.slice(1);
  field.closest("label").hidden = field.value !== "";
}
all("[data-live]").forEach(remember);
tellTimes();
setInterval(tellTimes, 1000);
if (sync) follow();
