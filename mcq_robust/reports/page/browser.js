"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const [cell, outcome, list] = ["cell", "status", "trials"].map((id) => document.getElementById(id));

// Only ever textContent: a prompt or a reply is never parsed as HTML.
function add(parent, tag, text) {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function addBlock(parent, title, text) {
  add(parent, "h3", title);
  add(parent, "pre", text);
}

function fill(details, trial) {
  if (trial.right) addBlock(details, "Right answer", trial.right);
  addBlock(details, "Chosen", trial.chosen || "(none)");
  for (const call of trial.calls) {
    const which = trial.steps > 1 ? ` (call ${call.number} of ${trial.steps})` : "";
    addBlock(details, "Prompt as sent" + which, call.prompt.map((piece) => data.pieces[piece]).join(""));
    if (call.reasoning) addBlock(details, "Reasoning", call.reasoning);
    addBlock(details, "Reply", call.text || "(empty)");
    if (call.detail) addBlock(details, "From the provider", call.detail);
  }
}

function matches(trial) {
  const isAnswered = outcome.value === "answered" && ["right", "wrong"].includes(trial.outcome);
  return ["", String(trial.cell)].includes(cell.value) && (["", trial.outcome].includes(outcome.value) || isAnswered);
}

function show() {
  const shown = data.trials.filter(matches);
  document.getElementById("count").textContent = `${shown.length} shown`;
  list.replaceChildren();
  for (const trial of shown) {
    const details = add(list, "details", "");
    add(details, "summary", `${data.cells[trial.cell]} · trial ${trial.number} · ${trial.outcome}`);
    details.addEventListener("toggle", () => fill(details, trial), { once: true });
  }
}

cell.append(new Option("all", ""), ...data.cells.map((name, index) => new Option(name, index)));
const outcomes = new Set(["answered", ...data.trials.map((trial) => trial.outcome).sort()]);
outcome.append(new Option("all", ""), ...[...outcomes].map((name) => new Option(name, name)));
cell.onchange = outcome.onchange = show;
show();
