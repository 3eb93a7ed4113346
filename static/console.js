// Helps the server to carry out each form once. It does so without this script too.

// Back loads a page again, with a new token, and the browser fills its forms in as they were. They are still the same forms.
const token = document.querySelector("[name=_first_token], [name=csrfmiddlewaretoken]")?.value;
const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
// Not in history.state, since setting that turns the reload of a form's result into a GET.
const entry = `first-token ${window.navigation?.currentEntry?.key ?? location.pathname}`;
const firstToken = cameBack ? sessionStorage.getItem(entry) : null;
if (token && !firstToken) sessionStorage.setItem(entry, token);
for (const form of firstToken ? document.querySelectorAll("form[method=post]") : []) {
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "_first_token", value: firstToken }));
}

// A second click would drop the answer to the first, with its message or its new session.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.method === "post") event.preventDefault();
});
