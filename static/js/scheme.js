// Light or dark. This runs before the page is drawn, so that it never flashes the other way.
import { remembered } from "./page.js";

document.documentElement.classList.add("js");
if (remembered.get("scheme")) document.documentElement.dataset.scheme = remembered.get("scheme");
