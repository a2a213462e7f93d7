// Light or dark: the system's choice, until the address holds one.

function setUpTheme() {
  const root = document.documentElement;
  const isDark = () => getComputedStyle(root).colorScheme === "dark";
  const follow = () => {
    // Back, or a link within the page, may lead to an address from before the switch.
    const theme = readAddress().get("theme") ?? root.dataset.theme;
    if (theme) root.dataset.theme = theme;
    writeAddress({ theme });
    byId("theme").textContent = isDark() ? "Light theme" : "Dark theme";
  };
  byId("theme").addEventListener("click", () => {
    writeAddress({ theme: isDark() ? "light" : "dark" });
    follow();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", follow);
  addEventListener("hashchange", follow);
  follow();
}
