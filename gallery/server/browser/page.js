// What the server told this page, and small tools that its scripts share.

export const given = JSON.parse(document.getElementById("_preview").textContent);

// Children that are text stay text. Any that are false, null or empty are left out.
export const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
};

// Only for HTML that the server made, with the site's own escaping.
export const parsed = (html) => document.createRange().createContextualFragment(html);

// Values that outlast a reload, in this tab only.
export const kept = {
  get: (name) => JSON.parse(sessionStorage.getItem(`gallery-preview-${name}`)),
  set: (name, value) => sessionStorage.setItem(`gallery-preview-${name}`, JSON.stringify(value ?? null)),
};
