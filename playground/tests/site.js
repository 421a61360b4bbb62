// The built site on a server of its own, in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, before } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SITE = join(ROOT, "build/playground");
export const PROGRAM = process.env.WARPLINE_PROGRAM ?? join(ROOT, "build/warpline");
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

// Like the plainest of hosts, it serves from a subfolder, sends no special headers, and knows no type for .wasm.
const FOLDER = "/a/course/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

export async function startSite() {
  const server = createServer(async (request, response) => {
    const name = new URL(request.url, "http://localhost").pathname.replace(FOLDER, "") || "index.html";
    const content = /^[\w.]+$/.test(name) && (await readFile(join(SITE, name)).catch(() => undefined));
    response.writeHead(content ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" });
    response.end(content || "");
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  const browser = await chromium.launch({
    executablePath:
      process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  });
  const close = async () => {
    await browser.close();
    server.close();
  };
  return { browser, close, url: `http://127.0.0.1:${server.address().port}${FOLDER}` };
}

export function link(fields) {
  return `#${new URLSearchParams(fields)}`;
}

/** Gives `visit(test, address, options)`. A test fails if its page throws, logs an error or asks another host. */
export function useSite() {
  let site;
  before(async () => {
    site = await startSite();
  });
  after(() => site.close());
  return async (test, address = "", options = {}) => {
    const context = await site.browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
    context.setDefaultTimeout(Number(process.env.TIMEOUT_MS ?? 120_000));
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    context.on(
      "request",
      (request) =>
        /^(blob|data):/.test(request.url()) || request.url().startsWith(site.url) || faults.push(request.url()),
    );
    test.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    await page.goto(site.url + address);
    await page.locator("main").waitFor();
    return page;
  };
}

export function shows(place, text) {
  return place.getByText(text).first().waitFor();
}

export async function replaceCode(place, code) {
  const editor = place.locator(".cm-content").first();
  await editor.focus();
  await editor.press("ControlOrMeta+a");
  await editor.page().keyboard.insertText(code);
}

export async function savedBy(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return { name: download.suggestedFilename(), text: await readFile(await download.path(), "utf8") };
}

/** Presses a button that copies a link, and gives the link's part from '#'. */
export async function linkFrom(page, name) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name }).click();
  await shows(page, "The link is copied");
  return new URL(await page.evaluate(() => navigator.clipboard.readText())).hash;
}
