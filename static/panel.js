// Improves a panel's pages, which all work without it.
"use strict";

// `rater.js` keeps a draft of each item. One is dropped once its form has led to another page, and all when the link ends.
(() => {
  const DRAFT = "bystander-draft";
  const SENT = "bystander-sent";
  const ownDraft = document.querySelector("script[data-draft-key]")?.dataset.draftKey;
  try {
    const sent = sessionStorage.getItem(SENT);
    const hasEnded = "hasEnded" in document.currentScript.dataset;
    const isDone = (key) => key === SENT || (hasEnded ? key.startsWith(DRAFT) : key === sent && key !== ownDraft);
    Object.keys(sessionStorage).filter(isDone).forEach((key) => sessionStorage.removeItem(key));
    if (ownDraft) addEventListener("submit", (event) => event.defaultPrevented || sessionStorage.setItem(SENT, ownDraft));
  } catch {} // storage is blocked, and so holds no draft
})();

// A number answers, and Enter saves and goes on.
(() => {
  const form = document.querySelector("form[data-draft]");
  const help = document.querySelector("[data-keys]");
  if (!form || !help) return;

  const SETTING = "bystander-panel-keys";
  const toggle = help.querySelector("input");
  const unsaved = document.querySelector("[data-unsaved]");
  const isTickable = (field) => field.type === "radio" || field.type === "checkbox";
  const isTypedIn = (field) => field.matches("textarea, select, input") && !isTickable(field);
  const fields = () => [...form.querySelectorAll("input[name]:not([type=hidden]), textarea, select")];
  const visibleFields = () => fields().filter((field) => !field.disabled && field.offsetParent);

  // The fields that the numbers count through: a question's options, or else just one box.
  const groupOf = (field) => visibleFields().filter((one) => (isTickable(field) ? one.name === field.name : one === field));
  const isAnswered = (field) => (isTickable(field) ? groupOf(field).some((one) => one.checked) : field.value !== "");

  function currentField() {
    const shown = visibleFields();
    if (shown.includes(document.activeElement)) return document.activeElement;
    const takingDigits = shown.filter((field) => !field.matches("textarea"));
    return takingDigits.find((field) => !isAnswered(field)) ?? takingDigits[0];
  }

  // Options take the keys in order. On a scale within 0 to 10, each key is its own point instead.
  function keysOf(group) {
    const keys = [..."1234567890"];
    const points = group.map((field) => field.value).filter((value) => !isNaN(value));
    const isNumbered = points.length > 1 && points.every((value) => /^(\d|10)$/.test(value));
    if (!isNumbered) return keys.slice(0, group.length);
    const spare = keys.slice(Math.max(...points)); // for options such as "don't know"
    const keyOfTen = points.includes("0") ? undefined : "0";
    return group.map(({ value }) => {
      if (value === "10") return keyOfTen;
      return points.includes(value) ? value : points.includes(spare[0]) ? undefined : spare.shift();
    });
  }

  function showKeys() {
    for (const label of form.querySelectorAll("[data-key]")) delete label.dataset.key;
    const field = currentField();
    if (!toggle.checked || !field || !isTickable(field)) return;
    const group = groupOf(field);
    keysOf(group).forEach((key, index) => key && (group[index].parentElement.dataset.key = key));
  }

  function moveOn(field) {
    const shown = visibleFields(); // the answer may have revealed a question
    const later = shown.slice(shown.indexOf(field)).filter((one) => one.name !== field.name);
    // A closing comment is left to Tab, or the next number and Enter would be typed into it.
    if (later.every((one) => one.matches("textarea"))) return;
    (groupOf(later[0]).find((one) => one.checked) ?? later[0]).focus();
  }

  function press(event) {
    const field = currentField();
    if (!field) return;
    if (!isTickable(field)) return field.focus(); // and the digit is typed into it
    const group = groupOf(field);
    const chosen = group[keysOf(group).indexOf(event.key)];
    if (!chosen) return;
    event.preventDefault();
    chosen.focus();
    chosen.click();
    if (chosen.type === "radio") moveOn(chosen);
  }

  function noteChanges() {
    const isChanged = (field) => {
      if (isTickable(field)) return field.checked !== field.defaultChecked;
      if (field.options) return field.value !== (field.querySelector("[selected]") ?? field.options[0]).value;
      return field.value !== field.defaultValue;
    };
    if (unsaved) unsaved.hidden = !fields().some(isChanged);
  }

  document.addEventListener("keydown", (event) => {
    if (!toggle.checked || event.altKey || event.isComposing || event.target === toggle) return;
    const hasControl = event.ctrlKey || event.metaKey;
    if (event.key === "Enter") {
      const startsLine = event.target.matches("textarea") && event.target.value && !hasControl;
      if (startsLine || event.target.matches("a, button, summary")) return;
      event.preventDefault();
      if (!event.repeat) form.querySelector("button").click(); // a held key would run through the items
    } else if (/^\d$/.test(event.key) && !hasControl && !event.repeat && !isTypedIn(event.target)) {
      press(event);
      showKeys();
    }
  });

  // Storage may be blocked, and then the choice lasts for the page.
  toggle.checked = true;
  try {
    toggle.checked = localStorage.getItem(SETTING) !== "off";
    toggle.addEventListener("change", () => localStorage.setItem(SETTING, toggle.checked ? "on" : "off"));
  } catch {}
  help.hidden = false;
  toggle.addEventListener("change", showKeys);
  form.addEventListener("focusin", showKeys);
  form.addEventListener("input", noteChanges);
  showKeys();
  noteChanges();
})();
