import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { addressOf } from "./address";
import type { Page } from "./page";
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

function Share({ page }: { page: Page }): VNode {
  const [said, setSaid] = useState("");
  useEffect(() => {
    const timer = said ? setTimeout(() => setSaid(""), 3000) : undefined;
    return () => clearTimeout(timer);
  }, [said]);
  const share = async (): Promise<void> => {
    history.replaceState(null, "", addressOf(page));
    try {
      await navigator.clipboard.writeText(location.href);
      setSaid("The link is copied. It holds all that is on this page.");
    } catch {
      setSaid("Copy the address from the browser's bar. It holds all that is on this page.");
    }
  };
  return (
    <>
      <button type="button" onClick={share}>
        Share
      </button>
      <output class={said && "toast"}>{said}</output>
    </>
  );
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
      <Share page={page} />
      <button type="button" class="icon" aria-label="Switch between light and dark" onClick={switchTheme}>
        <svg viewBox="0 0 20 20" width="18" height="18" aria-hidden="true">
          <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" stroke-width="1.8" />
          <path d="M10 2a8 8 0 0 1 0 16z" fill="currentColor" />
        </svg>
      </button>
    </header>
  );
}
