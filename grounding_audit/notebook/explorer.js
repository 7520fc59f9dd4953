// Draws the HTML that the kernel sends, and sends back what the person does.

const KEYS = {
  j: { action: "step", by: 1 },
  k: { action: "step", by: -1 },
  n: { action: "point", by: 1 },
  p: { action: "point", by: -1 },
  r: { action: "mark", right: true },
  w: { action: "mark", right: false },
  u: { action: "mark", right: null },
  m: { action: "miss" },
};

function selectedWords(answer) {
  const selection = getSelection();
  if (!selection.rangeCount || !answer?.contains(selection.anchorNode)) return "";
  const copy = selection.getRangeAt(0).cloneContents();
  copy.querySelectorAll(".gm-tag, .gm-tick").forEach((label) => label.remove());
  return copy.textContent.trim();
}

function render({ model, el }) {
  // The attribute keeps JupyterLab's own one-key shortcuts off while the explorer has the focus.
  el.innerHTML = `<div class="gx tex2jax_ignore mathjax_ignore" tabindex="0"
    data-lm-suppress-shortcuts="true"><div></div><div></div></div>`;
  const root = el.firstElementChild;
  const [bar, body] = root.children;
  const find = (selector) => body.querySelector(selector);

  function send(message) {
    const words = message.action === "miss" ? { text: selectedWords(find(".gm-answer")) } : {};
    model.send({ ...message, ...words });
  }

  function draw() {
    const hadFocus = body.contains(document.activeElement);
    const scrolled = find(".gx-list")?.scrollTop ?? 0;
    const sourcesOpen = find(".gx-sources")?.open ?? false;
    body.innerHTML = model.get("body");
    find(".gx-sources")?.toggleAttribute("open", sourcesOpen);
    const [list, row] = [find(".gx-list"), find("[aria-selected=true]")];
    if (row) {
      const least = row.offsetTop + row.offsetHeight - list.clientHeight;
      list.scrollTop = Math.min(Math.max(scrolled, least), row.offsetTop);
    }
    if (hadFocus) root.focus({ preventScroll: true });
    if (document.activeElement === root) {
      find(".gm-card:has(.gx-current)")?.scrollIntoView({ block: "nearest" });
    }
  }

  bar.addEventListener("submit", (event) => event.preventDefault());
  bar.addEventListener("input", ({ target }) => {
    const filters = Object.fromEntries(new FormData(target.form));
    model.send({ action: "filter", ...filters, unmarked: "unmarked" in filters });
  });
  // A press on a button would otherwise clear the words that were selected for it.
  body.addEventListener("mousedown", (event) => {
    if (event.target.closest("button")) event.preventDefault();
  });
  body.addEventListener("click", ({ target }) => {
    const control = target.closest("[data-send]");
    if (!control) return;
    const message = JSON.parse(control.dataset.send);
    const aboutThisAnswer = ["mark", "miss"].includes(message.action);
    send(aboutThisAnswer ? { ...message, shown: Number(find(".gx-list").dataset.shown) } : message);
    root.focus({ preventScroll: true });
  });
  root.addEventListener("keydown", (event) => {
    const message = KEYS[event.key.toLowerCase()];
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!message || modified || event.target.name === "search") return;
    event.preventDefault();
    event.stopPropagation();
    send(message);
  });

  const drawBar = () => (bar.innerHTML = model.get("bar"));
  model.on("change:bar", drawBar);
  model.on("change:body", draw);
  drawBar();
  draw();
}

export default { render };
