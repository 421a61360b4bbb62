// node tests/benchmark.js: the time from a key to its picture, and the time of each lesson, in Chromium.
import { link, startSite } from "./site.js";

const site = await startSite();
const page = await site.browser.newPage();
await page.goto(site.url);
await page.getByText("Best fix").waitFor();
console.log(`first screen with its fixes: ${(await page.evaluate(() => performance.now())).toFixed(0)} ms`);

await page.goto(site.url + link({ code: "a[threadIdx.x * 2]" }));
await page.locator(".cm-content").press("End");
await page.keyboard.press("ArrowLeft");
const times = [];
for (let key = 0; key < 40; key++) {
  await page.waitForTimeout(key % 2 === 0 ? 150 : 600);
  await page.keyboard.press("Shift+ArrowLeft");
  const stride = 3 + (key % 7);
  const drawn = await page.evaluateHandle(
    (words) => {
      let start;
      addEventListener("keydown", ({ timeStamp }) => (start = timeStamp), { once: true, capture: true });
      const time = new Promise((resolve) => {
        const look = () =>
          document.querySelector(".picture")?.ariaLabel.includes(words)
            ? resolve(performance.now() - start)
            : requestAnimationFrame(look);
        look();
      });
      return { time };
    },
    `Strided by ${4 * stride} bytes`,
  );
  await page.keyboard.press(String(stride));
  times.push(await drawn.evaluate(({ time }) => time));
}
times.sort((left, right) => left - right);
console.log(`key to picture: median ${times[20].toFixed(0)} ms, slowest ${times.at(-1).toFixed(0)} ms of 40`);

await page.goto(`${site.url}#lessons`);
await page.getByText("For teachers").waitFor();
for (const address of await page.locator(".syllabus li a").evaluateAll((all) => all.map(({ href }) => href))) {
  await page.goto(`${site.url}#lessons`);
  await page.getByText("For teachers").waitFor();
  const start = performance.now();
  await page.goto(address);
  await page.waitForFunction(() => document.querySelector(".key"), null, { timeout: 300_000 });
  console.log(`${new URL(address).hash}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
}
await site.close();
