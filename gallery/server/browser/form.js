// What the forms for a note and for a verdict's reason have in common.
import { element } from "./page.js";
import { holds } from "./reload.js";

export const action = (label, onclick) => element("button", { type: "button", className: "button", onclick }, label);

export const faultLine = () => element("p", { className: "review-message review-error", role: "alert" });

// `extras` stand beside the buttons. Escape cancels only while nothing would be lost.
export const form = ({ name, fields, extras = [], save, cancel, isChanged }) => {
  const saver = Object.assign(action("Save", save), { className: "button review-save", title: "Ctrl+Enter" });
  const dialog = element("dialog", { className: "review-editor", ariaLabel: name }, ...fields,
    element("div", { className: "review-group review-ends" }, ...extras, action("Cancel", cancel), saver));
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
    else if (event.key === "Escape" && !isChanged()) cancel();
  });
  holds.push(() => dialog.open);
  return dialog;
};
