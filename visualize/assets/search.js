// The search tree, and the partial plan at each of its nodes.

function setUpSearch(nodes) {
  const [COLUMN, ROW] = [58, 27];
  const byNumber = new Map(nodes.map((node) => [node.number, Object.assign(node, { children: [] })]));
  const roots = nodes.filter((node) => node.parent === null);
  for (const node of nodes) byNumber.get(node.parent)?.children.push(node);
  const taken = data.taken.map((number) => byNumber.get(number)).filter(Boolean);
  const last = nodes.findLast((node) => node.onPath) ?? taken.at(-1);
  let current;

  // The way to the solution comes first among the nodes, so it runs straight along the top. Every
  // other line of first children takes the highest row that is free for its whole length.
  function place() {
    const used = [];
    const waiting = roots.map((root) => [root, 0, 0]).reverse();
    while (waiting.length) {
      const [first, depth, highest] = waiting.pop();
      const line = [];
      for (let node = first; node; node = node.children[0]) line.push(node);
      const row = Math.max(highest, ...line.map((_, index) => used[depth + index] ?? 0));
      line.forEach((node, index) => {
        Object.assign(node, { depth: depth + index, row });
        used[node.depth] = row + 1;
        for (const child of node.children.slice(1).reverse()) waiting.push([child, node.depth + 1, row]);
      });
    }
    return [used.length, Math.max(...used)];
  }

  function drawTree() {
    const [columns, rows] = place();
    const at = (node) => [38 + node.depth * COLUMN, 17 + node.row * ROW];
    const tree = svg("svg", { width: columns * COLUMN + 20, height: rows * ROW + 10 });
    for (const node of nodes) {
      const [x, y] = at(node);
      const path = node.onPath ? "path" : "";
      if (node.parent !== null) {
        const [left, top] = at(byNumber.get(node.parent));
        tree.prepend(svg("path", { class: path, d: `M${left} ${top}H${x - COLUMN / 2}V${y}H${x}` }));
      }
      const sign = { dead: "× ", solution: "✓ ", stage: "✓ " }[node.status] ?? "";
      node.mark = svg(
        "g",
        { class: `${node.status} ${path}`, "data-node": node.number },
        svg("title", {}, node.repair),
        svg("rect", { x: x - 21, y: y - 10, width: 42, height: 20, rx: 10 }),
        svg("text", { x, y: y + 4 }, sign + node.number),
      );
      node.mark.onclick = () => select(node);
      tree.append(node.mark);
    }
    byId("tree").append(tree);
  }

  const sameDepth = () => nodes.filter((n) => n.depth === current.depth).sort((a, b) => a.row - b.row);
  const beside = (list, offset) => (list.includes(current) ? list[list.indexOf(current) + offset] : null);
  const moves = {
    parent: ["ArrowLeft", () => byNumber.get(current.parent)],
    child: ["ArrowRight", () => current.children[0]],
    above: ["ArrowUp", () => beside(sameDepth(), -1)],
    below: ["ArrowDown", () => beside(sameDepth(), 1)],
    previous: ["p", () => beside(taken, -1)],
    next: ["n", () => beside(taken, 1)],
  };

  function select(node) {
    if (!node) return;
    current?.mark.removeAttribute("aria-current");
    current = node;
    node.mark.setAttribute("aria-current", "true");
    const tree = byId("tree");
    tree.scrollTo(38 + node.depth * COLUMN - tree.clientWidth / 2, 17 + node.row * ROW - tree.clientHeight / 2);
    showPicture(byId("node-picture"), node.svg, "Point at an arrow or a row to have it explained.");
    const canvas = byId("node-picture");
    reveal(canvas, canvas.querySelector(".step.new, .row.new") ?? canvas.querySelector(".new, .open"));
    const hadFocus = byId("details").contains(document.activeElement);
    byId("details").replaceChildren(...details(node));
    if (hadFocus) tree.focus({ preventScroll: true });
    for (const [name, [, target]] of Object.entries(moves)) byId(`to-${name}`).disabled = !target();
  }

  function* details(node) {
    yield html("h2", { class: "name" }, `Plan ${node.number}`);
    if (node.status === "solution") yield html("p", { class: "selected" }, "No flaw is left: a solution.");
    if (node.status === "stage") yield html("p", { class: "selected" }, "No flaw is left: this stage is done.");
    if (node.status === "dead") yield html("p", { class: "dead-end" }, `Dead end: ${node.deadEnd}`);
    if (node.status === "waiting") yield html("p", {}, "This plan was made, but not visited.");
    if (node.mends) yield* [html("h2", {}, `The flaw of plan ${node.parent}`), html("p", {}, node.mends)];
    yield html("h2", {}, node.mends ? "The repair taken" : "Where it comes from");
    for (const line of [node.repair, ...node.consequences]) yield html("p", {}, line);
    if (node.selected !== null) {
      yield html("h2", {}, "The flaw selected next");
      yield html("p", { class: "selected" }, node.flaws[node.selected]);
      yield html("ol", { id: "choices" }, ...node.choices.map((text, index) => {
        const child = node.children.find((each) => each.choice === index);
        return html("li", {}, child ? button(text, () => select(child)) : text);
      }));
    }
    const others = node.flaws.filter((_, index) => index !== node.selected);
    if (others.length) {
      yield html("h2", {}, node.selected === null ? "Flaws" : "Other flaws");
      yield html("ul", {}, ...others.map((text) => html("li", {}, text)));
    }
  }

  for (const [name, [key, target]] of Object.entries(moves)) {
    keys.search[key] = byId(`to-${name}`).onclick = () => select(target());
  }
  keys.search.Home = () => select(roots[0]);
  keys.search.End = () => select(last);
  drawTree();
  select(roots[0]);
}

if (data.nodes.length) setUpSearch(data.nodes);
