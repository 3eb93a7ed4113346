// Keeps a rater's unsent answers over a reload. The pages work without it.
//
// There is one draft, in the tab's session storage, so it ends with the tab. It names its page and its form, is put
// back only into that form, and is dropped as soon as any page shows that the rater is no longer there.
"use strict";
(() => {
  const KEY = document.currentScript.dataset.draftKey || "bystander-draft"; // a panel keeps one for each item
  const currentPage = document.currentScript.dataset.currentPage;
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
  const fields = () => [...form.querySelectorAll("input:not([type=hidden], .aside *), textarea, select")];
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
