// Keys for the review desk. Everything that they do can also be done with Tab and Enter.
const desk = document.querySelector("[data-desk]");
const help = document.querySelector("[data-keys]");

if (desk && help) {
  const toggle = help.querySelector("input");
  const status = help.querySelector("[role=status]");
  const reason = desk.elements.reason;
  const boxes = [...desk.querySelectorAll("[name=selected]")];
  const control = (key) => document.querySelector(`[data-key="${key}"]`);
  let pending = null; // the button that Enter will press

  const move = (step) => {
    const next = boxes.indexOf(document.activeElement) + step;
    boxes[Math.min(Math.max(next, 0), boxes.length - 1)]?.focus();
  };
  const arm = (button) => {
    pending = button;
    status.textContent = button ? `Enter: ${button.textContent}. Escape: cancel.` : "";
  };
  const decide = (key) => {
    if (boxes.includes(document.activeElement) && !boxes.some((box) => box.checked)) document.activeElement.click();
    arm(control(key));
    reason.focus();
  };
  const actions = {
    j: () => move(1),
    k: () => move(-1),
    x: () => boxes.includes(document.activeElement) && document.activeElement.click(),
    a: () => {
      const all = boxes.every((box) => box.checked);
      boxes.forEach((box) => (box.checked = !all));
    },
    o: () => document.activeElement.closest("tr")?.querySelector("a").click(),
    i: () => decide("i"),
    e: () => decide("e"),
    u: () => control("u")?.click(),
    n: () => control("n")?.click(),
  };

  help.hidden = false;
  toggle.checked = localStorage.getItem("desk-keys") !== "off";
  toggle.addEventListener("change", () => localStorage.setItem("desk-keys", toggle.checked ? "on" : "off"));
  reason.addEventListener("blur", () => arm(null));
  reason.addEventListener("keydown", (event) => {
    if (event.key === "Escape") reason.blur();
    if (event.key === "Enter" && pending && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      pending.click();
    }
  });
  // A browser would press the form's first button, and include someone by accident.
  boxes.forEach((box) => box.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault()));
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
    const action = Object.hasOwn(actions, event.key) && actions[event.key];
    if (action && toggle.checked && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  });
}
