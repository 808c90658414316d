// Added to pages by `gallery serve`: reloads after a build, and shows a build's error.
{
  const { edition } = document.currentScript.dataset;
  const banner = document.createElement("div");
  banner.className = "build-error";
  banner.setAttribute("role", "alert");

  const poll = async () => {
    const state = await fetch("/_preview/state").then((reply) => reply.json(), () => null);
    if (state && state.edition !== edition) return location.reload();
    const message = state?.error && `The build failed, so this is the last good site.\n${state.error}`;
    if (!message) banner.remove();
    else if (!banner.isConnected || banner.textContent !== message) {
      banner.textContent = message;
      document.body.append(banner);
    }
    setTimeout(poll, state ? 700 : 3000);
  };
  setTimeout(poll, 700);
}
