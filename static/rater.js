// Improves a rater's pages, which all work without it.
"use strict";

// Keeps unsent answers over a reload.
//
// There is one draft, in the tab's session storage, so it ends with the tab. It names its page and its form, is put
// back only into that form, and is dropped as soon as any page shows that the rater is no longer there.
(() => {
  const KEY = document.currentScript.dataset.draftKey || "bystander-draft"; // a panel keeps one for each item
  const currentPage = document.currentScript.dataset.currentPage;
  if (!currentPage) return; // a preview
  const form = document.querySelector("form[data-draft]");
  let isOnlyOnScreen = false;

  // Storage may be blocked or full, and then even naming it throws.
  function withStorage(action) {
    try {
      action(sessionStorage);
      return true;
    } catch {
      return false;
    }
  }

  const isTickable = (field) => field.type === "radio" || field.type === "checkbox";
  const fields = () => [...form.querySelectorAll("input[name]:not([type=hidden], .aside *), textarea, select")];
  const formName = () => [...form.querySelectorAll("[type=hidden]")].map((field) => field.value).join(" ");

  function keep() {
    const given = fields().filter((field) => (isTickable(field) ? field.checked : field.value));
    const draft = { page: currentPage, form: formName(), answers: given.map((field) => [field.name, field.value]) };
    isOnlyOnScreen = !withStorage((storage) => storage.setItem(KEY, JSON.stringify(draft)));
  }

  function restore(draft) {
    const answers = new URLSearchParams(draft.answers);
    for (const field of fields()) {
      if (isTickable(field)) field.checked = answers.getAll(field.name).includes(field.value);
      else field.value = answers.get(field.name) ?? "";
    }
  }

  // A page that the browser kept may have been saved since, and so knows nothing of the draft.
  const fetchAfresh = () => location.replace(location.pathname);
  addEventListener("pageshow", (event) => event.persisted && !isOnlyOnScreen && fetchAfresh());

  const hasStorage = withStorage((storage) => storage.length);
  const isSentBack = form?.dataset.draft === "sent"; // with errors, and holding answers newer than any draft
  const isFromHistory = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (isSentBack && isFromHistory && hasStorage) return fetchAfresh();

  withStorage((storage) => {
    const draft = JSON.parse(storage.getItem(KEY));
    const isStale = draft?.page !== currentPage || (form && draft.form !== formName());
    if (isStale) storage.removeItem(KEY);
    else if (form && !isSentBack) restore(draft);
  });
  if (!form) return;

  if (hasStorage) form.setAttribute("autocomplete", "off"); // the browser's own memory of the form may be older
  form.addEventListener("input", keep);
  form.addEventListener("submit", () => (isOnlyOnScreen = false));
  if (isSentBack) {
    keep();
    if (!isOnlyOnScreen) history.replaceState(null, "", currentPage); // or a reload would send the form again
  }
})();

// Adds sliders, follows `show_if`, and marks a rank that is used twice. It comes second, to see a draft's answers.
(() => {
  const form = document.querySelector("main form[method=post]");
  if (!form) return;
  const all = (selector, within = form) => [...within.querySelectorAll(selector)];

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // The box holds the answer. A range always has a value, so it has no name, and no handle until the box is filled.
  function addSlider(amount) {
    const box = amount.querySelector("input");
    const range = element("input", { type: "range", min: box.min, max: box.max, step: box.step });
    range.setAttribute("aria-label", box.labels[0].textContent);
    range.setAttribute("aria-describedby", box.getAttribute("aria-describedby"));
    const end = (number, label = "") => element("span", {}, element("bdi", {}, number), label);
    const ends = element("div", { className: "ends" }, end(box.min, amount.dataset.low), end(box.max, amount.dataset.high));
    ends.setAttribute("aria-hidden", "true"); // the hint says the same
    const cue = element("p", { className: "cue" }, form.dataset.sliderCue);
    const slider = element("div", { className: "slider" }, cue, range, ends);
    amount.prepend(slider);

    function answer() {
      box.value = range.value;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
    range.addEventListener("input", answer);
    // A press where the unseen handle lies changes nothing, and so sends no input event.
    range.addEventListener("click", () => box.value || answer());

    return () => {
      slider.classList.toggle("unset", !box.value);
      range.value = box.value; // with none, it goes to the middle
      if (box.value) range.removeAttribute("aria-valuetext");
      else range.setAttribute("aria-valuetext", form.dataset.sliderCue);
    };
  }

  // A rule looks only at earlier questions, so one pass in order settles a chain. The server has the last word.
  function followRule(block) {
    const rule = JSON.parse(block.dataset.rule);
    const isPicked = (field, values) => field.checked && values.includes(field.value) && !field.closest("[hidden]");
    const fieldsNamed = (name) => [...document.getElementsByName(name)];
    if (!rule.every(([name]) => fieldsNamed(name).length)) return () => {}; // a preview's screener is on another page
    block.classList.add("follows-rule");
    return () => {
      block.hidden = !rule.every(([name, values]) => fieldsNamed(name).some((field) => isPicked(field, values)));
    };
  }

  function markRepeats(ranks) {
    const menus = all("select", ranks);
    return () => {
      for (const menu of menus) {
        const isRepeated = menus.some((other) => other !== menu && other.value && other.value === menu.value);
        menu.setAttribute("aria-invalid", isRepeated);
      }
    };
  }

  const updates = [...all("[data-slider]").map(addSlider), ...all("[data-rule]").map(followRule), ...all(".ranks").map(markRepeats)];
  const update = () => updates.forEach((one) => one());
  update();
  form.addEventListener("input", update);
  addEventListener("pageshow", update); // the browser may have filled the form in since

  // A browser sends what is no number as nothing, which an optional question would take for a blank.
  form.addEventListener("submit", (event) => {
    const unread = all("[type=number]").find((box) => box.validity.badInput && !box.closest("[hidden]"));
    if (!unread || event.submitter?.name === "_skip") return;
    event.preventDefault();
    unread.reportValidity();
  });
})();
