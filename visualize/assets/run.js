// Running the final plan. Formulas and effects come as playback.py writes them.

// A number is an exact fraction [numerator, denominator > 0], or undefined.
function fraction(top, bottom) {
  if (bottom === 0n) return undefined;
  let [a, b] = [top, bottom];
  while (b) [a, b] = [b, a % b];
  const divisor = a < 0n === bottom < 0n ? a : -a;
  return [top / divisor, bottom / divisor];
}

function calculate(operator, left, right) {
  if (!left || !right) return undefined;
  const [[a, b], [c, d]] = [left, right];
  if (operator === "*") return fraction(a * c, b * d);
  if (operator === "/") return fraction(a * d, b * c);
  return fraction(operator === "+" ? a * d + c * b : a * d - c * b, b * d);
}

function value([kind, left, right], state) {
  if (kind === "number") return [BigInt(left), BigInt(right)];
  if (kind === "fluent") return state.values.get(left);
  return calculate(kind, value(left, state), value(right, state));
}

function holds([kind, ...parts], state) {
  if (kind === "and") return parts.every((part) => holds(part, state));
  if (kind === "or") return parts.some((part) => holds(part, state));
  if (kind === "true" || kind === "false") return state.atoms.has(parts[0]) === (kind === "true");
  const [gap] = calculate("-", value(parts[0], state), value(parts[1], state)) ?? [];
  if (gap === undefined) return false;
  return kind === "!=" ? gap !== 0n : kind.includes(gap < 0n ? "<" : gap > 0n ? ">" : "=");
}

// Conditions and amounts are read in the old state, and an add wins over a delete.
function successor(state, step) {
  const next = { atoms: new Set(state.atoms), values: new Map(state.values) };
  const firing = step.effects.filter(([condition]) => holds(condition, state));
  for (const [, change, atom] of firing) if (change === "delete") next.atoms.delete(atom);
  for (const [, change, name, amount] of firing) {
    if (change === "add") next.atoms.add(name);
    else if (change === ":=") next.values.set(name, value(amount, state));
    else if (amount) next.values.set(name, calculate(change[0], next.values.get(name), value(amount, state)));
  }
  return next;
}

function setUpRun(plan) {
  const values = new Map(plan.values.map(([name, number]) => [name, value(number)]));
  const states = [{ atoms: new Set(plan.atoms), values }];
  const unchanging = new Set(plan.static);
  const done = [];
  const canvas = byId("plan-picture");
  const partsOf = (step) => canvas.querySelectorAll(`[data-step="${step.id}"]`);

  function ready() {
    const ids = new Set(done.map((step) => step.id));
    return plan.steps.filter((step) => !ids.has(step.id) && step.after.every((id) => ids.has(id)));
  }

  function run(step) {
    if (!ready().includes(step)) return;
    done.push(step);
    states.push(successor(states.at(-1), step));
    update();
  }

  function keep(count) {
    done.length = Math.max(count, 0);
    states.length = done.length + 1;
    update();
  }

  function facts({ atoms, values }) {
    const counters = plan.counters.filter((name) => values.get(name)).map((name) => {
      const [top, bottom] = values.get(name);
      return `${name} = ${top}${bottom === 1n ? "" : `/${bottom}`}`;
    });
    return new Set([...counters, ...[...atoms].filter((atom) => !unchanging.has(atom))]);
  }

  function showState() {
    const [now, before] = [facts(states.at(-1)), facts(states.at(-2) ?? states[0])];
    const change = (fact) => (!now.has(fact) ? "deleted" : before.has(fact) ? "kept" : "added");
    const all = [...new Set([...before, ...now])].sort();
    byId("state").replaceChildren(...all.map((fact) => html("li", { class: change(fact) }, fact)));
  }

  function update() {
    const enabled = ready();
    for (const step of plan.steps) {
      const parts = partsOf(step);
      for (const part of parts) {
        part.classList.toggle("ready", enabled.includes(step));
        part.classList.toggle("done", done.includes(step));
      }
      parts[0].setAttribute("aria-disabled", !enabled.includes(step));
    }
    const hadFocus = byId("ready").contains(document.activeElement);
    byId("ready").replaceChildren(...enabled.map((step) => button(step.name, () => run(step))));
    byId("done").replaceChildren(...done.map((step) => html("li", {}, step.name)));
    const goal = holds(plan.goal, states.at(-1)) ? "The goal holds" : "The goal does not hold yet";
    byId("progress").textContent = `${done.length} of ${plan.steps.length} steps run. ${goal}.`;
    byId("progress").title = plan.goalText;
    byId("undo").disabled = byId("restart").disabled = !done.length;
    if (hadFocus) (byId("ready").firstElementChild ?? byId("restart")).focus({ preventScroll: true });
    showState();
  }

  showPicture(canvas, plan.svg, "Click a step with a blue border to run it. Point at an arrow to have it explained.");
  for (const part of canvas.querySelectorAll(".wire, .step")) part.setAttribute("tabindex", "0");
  for (const step of plan.steps) {
    const parts = partsOf(step);
    for (const part of parts) part.addEventListener("click", () => run(step));
    parts[0].setAttribute("role", "button");
    parts[0].addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      run(step);
    });
  }
  byId("unchanging").hidden = !plan.static.length;
  for (const fact of plan.static) byId("static").append(html("li", {}, fact));
  keys.run.ArrowRight = () => {
    run(ready()[0]);
    reveal(canvas, canvas.querySelector(".ready"));
  };
  keys.run.ArrowLeft = byId("undo").onclick = () => keep(done.length - 1);
  keys.run.Home = byId("restart").onclick = () => keep(0);
  update();
  reveal(canvas, canvas.querySelector(".ready"));
}

if (data.plan) setUpRun(data.plan);
document.body.dataset.ready = "true";
