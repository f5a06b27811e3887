/** Signing in. The token is kept for this tab alone, and goes nowhere but into a header. */
import { find, findControl, setText } from "./view.js";

const KEY = "leafd token";
const form = find("#sign-in");
const field = findControl("#token");

/** Undefined where the reader has blocked storage. The token then lasts until a reload. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

export let token = storage()?.getItem(KEY) ?? "";

/** Whether the form is waiting for the reader. */
export let signingIn = false;

/** @param {string} problem */
function showForm(problem) {
  signingIn = true;
  setText(find("#refusal"), problem);
  form.hidden = false;
  find("nav").hidden = true;
  field.focus();
}

/** @param {number} status 401 or 403 */
export function askForToken(status) {
  const unknown = form.hidden ? "no longer knows your token" : "does not know that token";
  const problem =
    status === 403
      ? "That token lacks @status. Add the grant to its line in leaf.auth.file, or use another."
      : `This node ${unknown}. After a change to leaf.auth.file, it needs a SIGHUP.`;
  showForm(token === "" ? "" : problem);
  token = "";
  storage()?.removeItem(KEY);
}

export function showSignedIn() {
  storage()?.setItem(KEY, token);
  field.value = "";
  form.hidden = true;
  find("nav").hidden = false;
  find("#sign-out").hidden = token === "";
}

/** @param {() => void} refresh is called when there is a token to try */
export function watchSession(refresh) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = field.value.trim();
    if (!/^[!-~]{1,512}$/.test(typed)) {
      showForm("A token is one word of up to 512 ASCII characters: the first on its line.");
      return;
    }
    setText(find("#refusal"), "");
    token = typed;
    signingIn = false;
    refresh();
  });
  find("#sign-out").addEventListener("click", () => {
    storage()?.removeItem(KEY);
    location.reload();
  });
}
