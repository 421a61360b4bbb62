// Every view on a phone, in light and dark: the sizes of its text as rendered, its layout, and its accessibility.
import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { link, PHONE, shows, useSite } from "./site.js";

const visit = useSite();
const LEAST_TEXT_PX = 12;

const example = (title) => (page) => page.getByRole("combobox", { name: "Example" }).selectOption(title);
const tab = (name) => (page) => page.getByRole("tab", { name }).click();

const VIEWS = {
  "the first screen": ["", "Best fix"],
  "64 lanes": [link({ code: "a[i * 40]", gpu: "mi300x" }), "The warp's 64 lanes"],
  banks: ["", "4-way bank conflict", example("Banks of shared memory")],
  steps: ["", "Request 1 of", example("Lines fill, hit and leave")],
  traffic: ["", "Far partition", example("A gather"), tab("Traffic")],
  fixes: ["", "Save all results", example("A transpose and its fixes"), tab("Fixes")],
  "two versions": ["", "32-way bank conflict", example("Two transposes side by side")],
  "an error": [link({ code: "a[i +]" }), "Line 1"],
  "the lessons": ["#lessons", "For teachers"],
  "a lesson": [link({ lesson: "stride" }), "In the tables"],
  "a lesson with timelines": [link({ lesson: "latency" }), "In the tables"],
};

// Runs in the page. Text in a picture is scaled with it.
function faultsOfLayout(least) {
  const faults = [];
  if (document.documentElement.scrollWidth > 390) faults.push("the page scrolls sideways");
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement;
    if (!texts.currentNode.data.trim() || !element.checkVisibility()) continue;
    const size = Number.parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
    if (size < least - 0.01) faults.push(`${size} px: ${element.textContent}`);
    const [box, picture] = [element, element.closest("svg")].map((one) => one?.getBoundingClientRect());
    if (picture && (box.left < picture.left - 1 || box.right > picture.right + 1))
      faults.push(`cut off: ${element.textContent}`);
  }
  return faults;
}

for (const [name, [address, lastText, ...actions]] of Object.entries(VIEWS)) {
  test(`${name} can be read at 390 px`, async (t) => {
    const page = await visit(t, address, PHONE);
    for (const action of actions) await action(page);
    await shows(page, lastText);
    await page.waitForFunction(() => !document.querySelector('[aria-busy="true"], .stale'));
    assert.deepEqual(await page.evaluate(faultsOfLayout, LEAST_TEXT_PX), []);

    await page.evaluate(axe.source);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme="${colorScheme}"]`).waitFor();
      const { violations } = await page.evaluate(() => window.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"] }));
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        [],
      );
    }
  });
}

test("the check of text sizes sees a picture that is scaled down", async (t) => {
  const page = await visit(t, "", PHONE);
  await page
    .locator(".picture")
    .first()
    .evaluate((picture) => picture.setAttribute("width", "200"));
  assert.match((await page.evaluate(faultsOfLayout, LEAST_TEXT_PX)).join(), /px: sector 0/);
});

test("a chosen theme is kept", async (t) => {
  const page = await visit(t, "", { colorScheme: "light" });
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  await page.reload();
  await page.locator('html[data-theme="dark"]').waitFor();
});
