// The list of functions, the steps of one, and the keys. The address keeps the place: `#FUNCTION/STEP`.

const $ = (id) => document.getElementById(id);
const index = JSON.parse($("index").textContent);
const place = { function: 0, step: 0 };
let table = null;

function mark(elements, current) {
  elements.forEach((each, position) => (position === current ? each.setAttribute("aria-current", "true") : each.removeAttribute("aria-current")));
  elements[current]?.scrollIntoView({ block: "nearest" });
}

const hasUnits = new Set(index.functions.map((each) => each.unit)).size > 1;
const links = index.functions.map((each, position) => {
  const size = each.steps.length > 1 ? `${each.steps.length} passes` : String(each.steps[0].lines);
  const title = hasUnits ? `${each.name} in ${each.unit}` : each.name;
  const link = element("a", { href: `#${position}/0`, class: each.status, title }, element("span", {}, each.name), element("small", {}, size));
  $("functions").append(element("li", {}, link));
  return link;
});

function go(position, step) {
  const chosen = index.functions[position];
  if (!chosen?.steps[step]) return;
  Object.assign(place, { function: position, step });
  history.replaceState(null, "", `#${position}/${step}`);
  const { id, pass, summary } = chosen.steps[step];
  $("name").textContent = hasUnits ? `${chosen.name} in ${chosen.unit}` : chosen.name;
  $("summary").textContent = pass ? `${pass}: ${summary}` : summary;
  const buttons = chosen.steps.map((each, which) => {
    const button = element("button", { type: "button", title: each.summary }, each.pass ?? "");
    button.addEventListener("click", () => go(position, which));
    return button;
  });
  $("steps").replaceChildren(...(buttons.length > 1 ? buttons : []));
  mark(buttons, step);
  mark(links, position);

  const data = JSON.parse($(`step-${id}`).textContent);
  table = new Table(data, $("fold").checked);
  $("code").replaceChildren(table.element);
  $("code").scrollTop = 0;
  $("graphs").hidden = !$("draw").checked || data.sketches.every((sketch) => !sketch);
  $("graphs").replaceChildren(...data.sketches.flatMap((sketch, side) => {
    if (!sketch || $("graphs").hidden) return [];
    const graph = drawGraph(table.blocks[side], sketch.edges, (block) => showRow(table.blocks[side][block].row));
    return element("figure", { "data-side": side }, element("figcaption", {}, ["old", "new"][side]), graph);
  }));
  for (const figure of $("graphs").children) centre(figure, figure.querySelector("g:not([class=''])") ?? figure.querySelector("g"));
}

function centre(figure, block) {
  if (!block) return;
  const [outer, inner] = [figure, block].map((each) => each.getBoundingClientRect());
  figure.scrollBy(inner.x - outer.x - (outer.width - inner.width) / 2, inner.y - outer.y - outer.height / 2);
}

function showRow(row) {
  if (row === undefined) return;
  table.show(row);
  for (const figure of $("graphs").children) {
    const side = figure.dataset.side;
    const block = table.blocks[side].indexOf(table.rows[row].blocks[side]);
    figure.querySelector("g.current")?.classList.remove("current");
    const current = figure.querySelector(`g[data-block="${block}"]`);
    current?.classList.add("current");
    centre(figure, current);
  }
}

function nextFunction(way) {
  let position = place.function + way;
  while (links[position]?.parentNode.hidden) position += way;
  go(position, 0);
}

function followAddress() {
  const [position, step] = location.hash.slice(1).split("/").map(Number);
  go(index.functions[position] ? position : 0, index.functions[position]?.steps[step] ? step : 0);
}

function toggleTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
}

const KEYS = {
  j: () => nextFunction(1),
  k: () => nextFunction(-1),
  ArrowRight: () => go(place.function, place.step + 1),
  ArrowLeft: () => go(place.function, place.step - 1),
  n: () => showRow(table?.nextChange(1)),
  p: () => showRow(table?.nextChange(-1)),
  "/": () => $("filter").select(),
  f: () => $("fold").click(),
  g: () => $("draw").click(),
  d: toggleTheme,
};

document.addEventListener("keydown", (event) => {
  if (event.target === $("filter")) {
    if (event.key === "Enter") go(links.findIndex((link) => !link.parentNode.hidden), 0);
    if (event.key === "Enter" || event.key === "Escape") $("filter").blur();
  } else if (Object.hasOwn(KEYS, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

$("filter").addEventListener("input", () => {
  const wanted = $("filter").value.toLowerCase();
  index.functions.forEach(({ name, symbol, unit }, position) => {
    links[position].parentNode.hidden = !`${name} ${symbol} ${hasUnits ? unit : ""}`.toLowerCase().includes(wanted);
  });
});

// Lights a register wherever it stands, and on its own side also those that overlap it.
$("code").addEventListener("mouseover", ({ target }) => {
  const { register, unit } = target.dataset;
  const lit = register && `[data-register="${CSS.escape(register)}"], [data-unit="${unit}"]`;
  $("lit").textContent = lit ? `${lit} { background: var(--accent); color: var(--paper); }` : "";
});

$("code").addEventListener("scroll", ({ target }) => {
  if (target.scrollHeight - target.scrollTop < 3 * target.clientHeight) table.makeMore();
});
for (const id of ["fold", "draw"]) $(id).addEventListener("change", () => go(place.function, place.step));
$("theme").addEventListener("click", toggleTheme);
addEventListener("hashchange", followAddress);

document.title = $("title").textContent = index.title;
$("subtitle").textContent = index.subtitle;
if (index.functions.length === 0) $("code").append(element("p", {}, "No function differs."));
followAddress();
