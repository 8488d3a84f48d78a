// What forms need beyond HTML: confirmations, pasted lines, and a guard against a second click.
// @ts-check

const dialog = document.querySelector("dialog");

/**
 * Asks the button's question, and sends its form if the answer is yes.
 * @param {HTMLDialogElement} box
 * @param {HTMLButtonElement} button
 */
function ask(box, button) {
  const form = /** @type {HTMLFormElement} */ (button.form);
  const [question, yes] = /** @type {NodeListOf<HTMLElement>} */ (box.querySelectorAll("p, .danger"));
  question.textContent = button.dataset.confirm ?? "";
  yes.textContent = button.textContent;
  box.returnValue = "";
  box.onclose = () => box.returnValue && form.requestSubmit(button);
  box.showModal();
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  if (button && button.dataset.confirm && dialog) {
    event.preventDefault();
    ask(dialog, button);
  } else if (button && button.dataset.copy) {
    navigator.clipboard.writeText(document.getElementById(button.dataset.copy)?.textContent ?? "").then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Select it to copy"),
    );
  }
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.ariaBusy) {
    event.preventDefault();
  } else if (form.method === "post") {
    form.ariaBusy = "true";
    setTimeout(() => (form.ariaBusy = null), 5000); // the visitor may have stopped the page from loading
  }
});

// An input would drop the line ends of a pasted certificate or key.
document.addEventListener("paste", (event) => {
  const input = event.target;
  const text = event.clipboardData?.getData("text") ?? "";
  if (!(input instanceof HTMLInputElement) || !/^(vars\.|value$)/.test(input.name) || !text.trim().includes("\n")) return;
  event.preventDefault();
  input.setRangeText("");
  const [before, after] = [input.value.slice(0, input.selectionStart ?? 0), input.value.slice(input.selectionStart ?? 0)];
  const area = Object.assign(document.createElement("textarea"), { name: input.name, value: before + text + after, spellcheck: false });
  input.replaceWith(area);
  area.focus();
});

/** @type {HTMLElement | null} */ (document.querySelector('[aria-invalid="true"]'))?.focus();

// The browser would drop the cookie, after the password had crossed the network in the clear.
const warning = document.getElementById("insecure");
if (warning && !isSecureContext) {
  warning.hidden = false;
  for (const control of document.querySelectorAll("input, button")) control.setAttribute("disabled", "");
}
