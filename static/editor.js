// Line numbers beside the study file, and a jump from a fault to its line. The editor works without them.
const text = document.getElementById("text");
const gutter = document.querySelector(".gutter");

function linesNamedIn(card) {
  return new Set([...document.querySelectorAll(`${card} [data-line]`)].map((link) => Number(link.dataset.line)));
}

function numberLines() {
  const faulty = linesNamedIn(".faults");
  const doubtful = linesNamedIn(".warnings");
  const numbers = document.createDocumentFragment();
  text.value.split("\n").forEach((_, index) => {
    const number = numbers.appendChild(document.createElement("div"));
    number.textContent = index + 1;
    number.classList.toggle("faulty", faulty.has(index + 1));
    number.classList.toggle("doubtful", doubtful.has(index + 1) && !faulty.has(index + 1));
  });
  gutter.replaceChildren(numbers);
  gutter.scrollTop = text.scrollTop;
}

function goToLine(number) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((length, line) => length + line.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  text.scrollTop = (number - 4) * parseFloat(getComputedStyle(text).lineHeight);
}

text.addEventListener("input", numberLines);
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
document.addEventListener("htmx:afterSwap", numberLines);
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-line]");
  if (link) {
    event.preventDefault();
    goToLine(Number(link.dataset.line));
  }
});
numberLines();
