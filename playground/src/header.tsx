import type { VNode } from "preact";
import type { Page } from "./page";
import { ShareButton } from "./parts/share";
import { recall, remember } from "./storage";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme(theme = recall("theme") ?? (prefersDark.matches ? "dark" : "light")): void {
  document.documentElement.dataset.theme = theme;
}
prefersDark.addEventListener("change", () => applyTheme());

function switchTheme(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  remember("theme", theme);
  applyTheme(theme);
}

export function Header({ page, toPlayground }: { page: Page; toPlayground(): void }): VNode {
  return (
    <header class="top">
      <span class="brand">
        <img src="icon.svg" alt="" width="26" height="26" />
        <span>warpline</span>
      </span>
      <nav aria-label="Sections">
        <button type="button" aria-current={page.view === "play" ? "page" : undefined} onClick={toPlayground}>
          Playground
        </button>
        <a href="#lessons" aria-current={page.view === "play" ? undefined : "page"}>
          Lessons
        </a>
      </nav>
      <ShareButton label="Share" page={page} />
      <button type="button" class="icon" aria-label="Switch between light and dark" onClick={switchTheme}>
        <svg viewBox="0 0 20 20" width="18" height="18" aria-hidden="true">
          <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" stroke-width="1.8" />
          <path d="M10 2a8 8 0 0 1 0 16z" fill="currentColor" />
        </svg>
      </button>
    </header>
  );
}
