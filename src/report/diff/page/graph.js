// Draws a control-flow graph in layers: each block below its predecessors, loops aside.

const MOST_BLOCKS = 2000;
// Draws each node a little towards the middle, or a long graph would lean.
const PULL = 0.9;
const BOX = { height: 18, gap: 10, lane: 7, rise: 34, character: 6.7 };

function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// The blocks in reverse postorder, in which only the edges that close loops lead backwards.
function reversePostorder(count, edges) {
  const successors = Array.from({ length: count }, () => []);
  for (const [from, to] of edges) successors[from].push(to);
  const seen = new Set(), order = [];
  for (let root = 0; root < count; root++) {
    if (seen.has(root)) continue;
    const path = [root], finished = [];
    seen.add(root);
    while (path.length > 0) {
      const next = successors[path.at(-1)].pop();
      if (next === undefined) {
        finished.push(path.pop());
      } else if (!seen.has(next)) {
        seen.add(next);
        path.push(next);
      }
    }
    order.push(...finished.reverse());
  }
  return order;
}

// Puts each block in a layer, and gives each edge a point in every layer that it passes.
function layer(blocks, edges) {
  const order = reversePostorder(blocks.length, edges);
  const position = [];
  order.forEach((block, index) => (position[block] = index));
  const nodes = blocks.map((block) => ({ rank: 0, width: block.name.length * BOX.character + 10, above: [], below: [] }));
  const routes = edges.map(([from, to, kind]) => {
    const isBack = position[to] <= position[from];
    return { kind, isBack, top: isBack ? to : from, bottom: isBack ? from : to };
  });
  routes.sort((a, b) => position[a.top] - position[b.top]);
  for (const { top, bottom } of routes) {
    if (top !== bottom) nodes[bottom].rank = Math.max(nodes[bottom].rank, nodes[top].rank + 1);
  }
  const layers = [];
  const place = (node) => ((layers[node.rank] ??= []).push(node), node);
  order.forEach((block) => place(nodes[block]));
  // Long edges into one block share their points, as those of a switch's cases do.
  const lanes = new Map();
  for (const route of routes) {
    route.points = [nodes[route.top]];
    for (let rank = nodes[route.top].rank + 1; rank < nodes[route.bottom].rank; rank++) {
      const key = `${rank} ${route.isBack ? -1 - route.top : route.bottom}`;
      if (!lanes.has(key)) lanes.set(key, place({ rank, width: 0, above: [], below: [] }));
      route.points.push(lanes.get(key));
    }
    if (route.top !== route.bottom) route.points.push(nodes[route.bottom]);
    route.points.slice(1).forEach((point, index) => {
      point.above.push(route.points[index]);
      route.points[index].below.push(point);
    });
  }
  return { nodes, routes, layers };
}

// Moves each node towards its neighbours in the layer before, down and up by turns.
function spread(layers) {
  const room = (a, b) => (a.width + b.width) / 2 + (a.width && b.width ? BOX.gap : BOX.lane);
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  for (const nodes of layers) nodes.forEach((node, index) => (node.x = index));
  for (let sweep = 0; sweep < 9; sweep++) {
    const side = sweep % 2 === 0 ? "above" : "below";
    for (const nodes of side === "above" ? layers : [...layers].reverse()) {
      for (const node of nodes) node.wish = node[side].length > 0 ? mean(node[side].map((other) => other.x)) * PULL : node.x;
      nodes.sort((a, b) => a.wish - b.wish);
      nodes.forEach((node, index) => {
        node.x = index === 0 ? node.wish : Math.max(node.wish, nodes[index - 1].x + room(nodes[index - 1], node));
      });
      const shift = mean(nodes.map((node) => node.x - node.wish));
      for (const node of nodes) node.x -= shift;
    }
  }
}

function edgePath({ points, isBack }, y) {
  const half = BOX.height / 2;
  if (points.length === 1) {
    const x = points[0].x + points[0].width / 2;
    return `M${x} ${y(points[0]) + 4} c 14 8 14 -16 0 -8`;
  }
  const way = isBack ? -1 : 1;
  const along = isBack ? [...points].reverse() : points;
  // An edge that leads up keeps to the right, clear of one that leads down between the same blocks.
  const x = (point) => point.x + (isBack ? point.width / 4 : 0);
  let path = `M${x(along[0])} ${y(along[0]) + way * half}`;
  along.slice(1).forEach((point, index) => {
    const middle = (y(point) + y(along[index])) / 2;
    path += `C${x(along[index])} ${middle} ${x(point)} ${middle} ${x(point)} ${y(point) - way * half}`;
    if (point.width === 0) path += `v${way * BOX.height}`;
  });
  return path;
}

// `blocks` have a name and a class each. `choose` is called with the position of one that is clicked.
function drawGraph(blocks, edges, choose) {
  if (blocks.length > MOST_BLOCKS) return element("p", {}, `${blocks.length} blocks are too many to draw.`);
  const { nodes, routes, layers } = layer(blocks, edges);
  spread(layers);
  const left = layers.reduce((least, row) => Math.min(least, row[0].x - row[0].width / 2), 0) - 4;
  const right = layers.reduce((most, row) => Math.max(most, row.at(-1).x + row.at(-1).width / 2), 0) + 14;
  const y = (node) => node.rank * BOX.rise + BOX.height;
  const [width, height] = [right - left, layers.length * BOX.rise];
  const arrow = { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const scale = Math.max(Math.min(innerWidth * 0.23 / width, 1), 0.7);
  const svg = svgElement("svg", { width: width * scale, height: height * scale, viewBox: `${left} 0 ${width} ${height}` },
    svgElement("marker", arrow, svgElement("path", { d: "M0 0L6 3L0 6z" })));
  for (const route of routes) {
    const kinds = `${route.kind} ${route.isBack ? "back" : ""}`;
    svg.append(svgElement("path", { d: edgePath(route, y), class: kinds, "marker-end": "url(#arrow)" }));
  }
  nodes.forEach((node, position) => {
    const box = { x: node.x - node.width / 2, y: y(node) - BOX.height / 2, width: node.width, height: BOX.height, rx: 4 };
    const group = svgElement("g", { class: blocks[position].class, "data-block": position },
      svgElement("rect", box), svgElement("text", { x: node.x, y: y(node) }, blocks[position].name));
    group.addEventListener("click", () => choose(position));
    svg.append(group);
  });
  return svg;
}
