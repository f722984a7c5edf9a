// What both views share. This file, search.js and run.js are joined into one module.

const byId = (id) => document.getElementById(id);

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Children that are strings become text, so no name from a task is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, action) {
  const node = html("button", {}, text);
  node.onclick = action;
  return node;
}

// Show a diagram, and let each of its parts explain itself when pointed at or focused.
function showPicture(canvas, lines, invitation) {
  canvas.innerHTML = lines.map((line) => data.lines[line]).join("\n");
  const picture = canvas.firstElementChild;
  picture.setAttribute("role", "group");
  picture.style.setProperty("--width", `${picture.getAttribute("width")}px`);
  const explanation = canvas.parentElement.querySelector(".explanation");
  explanation.textContent = invitation;
  for (const title of picture.querySelectorAll("title")) {
    const part = title.parentElement;
    part.setAttribute("aria-label", title.textContent);
    if (part.classList.contains("wire")) {
      part.prepend(svg("path", { class: "hit", d: part.querySelector("path").getAttribute("d") }));
    }
    for (const event of ["mouseenter", "focus", "click"]) {
      part.addEventListener(event, () => (explanation.textContent = title.textContent));
    }
    part.setAttribute("tabindex", "-1");
    title.remove();
  }
}

function setZoom(section, zoomed) {
  section.classList.toggle("zoomed", zoomed);
  section.querySelector(".zoom").setAttribute("aria-pressed", zoomed);
}

// Bring a part to the middle. Until the reader chooses, a picture too small to read is zoomed.
function reveal(canvas, part) {
  const section = canvas.parentElement;
  const size = (name) => canvas.firstElementChild.getAttribute(name);
  const fit = Math.min(canvas.clientWidth / size("width"), canvas.clientHeight / size("height"));
  if (!section.dataset.chosen && canvas.clientWidth) setZoom(section, fit < 0.5);
  if (!part) return;
  const [inner, outer] = [part.getBoundingClientRect(), canvas.getBoundingClientRect()];
  canvas.scrollBy(
    (inner.left + inner.right - outer.left - outer.right) / 2,
    (inner.top + inner.bottom - outer.top - outer.bottom) / 2,
  );
}

const data = await unpack(byId("data").textContent);
const keys = { search: {}, run: {} };
let view;

function showView(name) {
  view = name;
  for (const each of Object.keys(keys)) {
    byId(each).hidden = each !== name;
    byId(`show-${each}`).setAttribute("aria-pressed", each === name);
  }
  const canvas = byId(name)?.querySelector(".canvas");
  if (canvas?.firstElementChild) reveal(canvas, canvas.querySelector(".ready, .new"));
}

byId("show-search").disabled = !data.nodes.length;
byId("show-run").disabled = !data.plan;
for (const name of Object.keys(keys)) byId(`show-${name}`).onclick = () => showView(name);
showView(data.nodes.length ? "search" : data.plan ? "run" : null);

for (const zoom of document.querySelectorAll(".zoom")) {
  const section = zoom.closest(".picture");
  zoom.onclick = () => {
    section.dataset.chosen = "true";
    setZoom(section, !section.classList.contains("zoomed"));
  };
}

byId("notes").hidden = !data.notes.length;
byId("notes").open = !view;
byId("notes").querySelector("pre").textContent = data.notes.join("\n");

document.addEventListener("keydown", (event) => {
  const action = keys[view]?.[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
