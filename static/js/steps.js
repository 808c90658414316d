// An address may name a step that this page does not show. It is then sent on to that step's page.

const cells = new Map([...document.querySelectorAll(".steps .strip a")].map((cell) => [cell.hash.slice(1), cell]));

const sendOn = () => {
  const place = location.hash.slice(1);
  if (document.getElementById(place)) return;
  const search = new URLSearchParams(location.search);
  // A place in a trace is its arm, then such as "-t3". An arm's second column is such as "arm.2".
  const [, name, twin, within] = /^(.*?)(?:\.(\d+))?((?:-t\d+|-m\d+|-answer)?(?:-note(?:-\d+)?)?)$/.exec(place);
  const named = [...search.keys()].filter((key) => cells.has(key));
  const isAnyHere = named.some((key) => document.getElementById(key));
  const arm = [place, name, ...(isAnyHere ? [] : named)].find((key) => cells.has(key));
  if (!arm || document.getElementById(arm)) return;
  const address = new URL(cells.get(arm).href);
  const number = twin ?? search.get(arm);
  if (/^\d+$/.test(number)) address.pathname = address.pathname.replace(/\d+(?=\.html$)/, number);
  // The parameters that start with "_" carry the list's filter.
  address.search = new URLSearchParams([...search].filter(([key]) => key.startsWith("_")));
  address.hash = arm === name ? arm + within : arm;
  location.replace(address);
};

sendOn();
addEventListener("hashchange", sendOn);
