// Helps the server to carry out each form once. It does so without this script too.

// Back loads a page again, with a new token. A form that adds something is still the same form, and says so.
const token = document.querySelector("[name=csrfmiddlewaretoken]")?.value;
const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
// Not in history.state, since setting that turns the reload of a form's result into a GET.
const entry = `first-token ${window.navigation?.currentEntry?.key ?? location.pathname}`;
for (const field of document.querySelectorAll("[name=_first_token][value='']")) {
  if (cameBack) field.value = sessionStorage.getItem(entry) ?? "";
  else sessionStorage.setItem(entry, token);
}

// A second click would drop the answer to the first, with its message or its new session.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.method === "post") event.preventDefault();
});
