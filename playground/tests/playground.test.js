import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { link, linkFrom, ROOT, replaceCode, shows, useSite } from "./site.js";

const visit = useSite();

const ENDLESS = `float a[1024];
kernel long_one<<<2000000, 1024>>> { for (int k = 0; k < 64; k++) a[threadIdx.x] += 1; }`;

async function drop(page, name, bytes) {
  const files = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [name, [...bytes]],
  );
  await page.locator(".cm-content, main").last().dispatchEvent("drop", { dataTransfer: files });
}

test("the picture and the line's cost follow typing and sliders", async (t) => {
  const page = await visit(t);
  await shows(page, "a: 8 sectors, 50% used");
  await page.getByRole("slider", { name: "STRIDE" }).press("ArrowLeft");
  await shows(page, "Coalesced");
  await replaceCode(page, "b[i * 8]");
  await shows(page, "Strided by 32 bytes");
  await shows(page, "b: 32 sectors, 12% used");
  await page.getByLabel("The arrays are in shared memory").check();
  await shows(page, "8-way bank conflict");
});

test("every example runs", async (t) => {
  const page = await visit(t);
  const examples = page.getByRole("combobox", { name: "Example" });
  for (const title of (await examples.locator("option").allTextContents()).reverse()) {
    const before = await page.locator(".bench").elementHandle();
    await examples.selectOption(title);
    await before.waitForElementState("hidden");
    await page.locator(".picture, .fault").first().waitFor();
    assert.deepEqual(await page.locator(".fault").allTextContents(), [], title);
  }
});

test("a value that is typed into the text takes over from its slider", async (t) => {
  const code = (step) =>
    `const int STEP = ${step};\nfloat a[4096];\nkernel k<<<1, 32>>> { a[threadIdx.x * STEP] = 0; }`;
  const page = await visit(t, link({ code: code(1), "D.STEP": 4 }));
  await shows(page, "a: 16 sectors");
  await replaceCode(page, code(2));
  await shows(page, "a: 8 sectors");
});

test("an error is marked where it is, and goes when it is mended", async (t) => {
  const page = await visit(t, link({ code: "/* 😀 */ a[threadIdx.x + oops]" }));
  await shows(page.getByRole("alert"), "'oops'");
  assert.equal(await page.locator(".cm-lintRange-error").textContent(), "oops");
  await replaceCode(page, "a[threadIdx.x]");
  await shows(page, "Coalesced");
  assert.equal(await page.locator(".cm-lintRange-error, .fault").count(), 0);
});

test("pointing at a lane shows its bytes, and pointing at bytes shows their lane", async (t) => {
  const page = await visit(t);
  await page.getByLabel("Lane 5", { exact: true }).hover();
  await shows(page, "reads bytes 40 to 43 of a");
  assert.equal(await page.locator(".spot.pointed").getAttribute("data-lanes"), "5");
  await page.locator('[data-lanes="20"]').hover();
  await shows(page, "Lane 20 (thread 20) reads bytes 160 to 163");
});

test("stepping shows lines fill, hit and leave", async (t) => {
  const page = await visit(t);
  await page.getByRole("combobox", { name: "Example" }).selectOption("Lines fill, hit and leave");
  await shows(page, "all come from DRAM");
  for (let step = 0; step < 6; step++) await page.getByRole("button", { name: "Next" }).click();
  await shows(page, "all hit in L1");
  await page.getByLabel("Value of LINES").fill("9");
  await shows(page, "of 19");
  await page.getByRole("button", { name: "Play", exact: true }).click();
  await shows(page, "1 line that this warp used has left L1");
});

test("two versions and two GPUs stand side by side, with fixes and their savings", async (t) => {
  const page = await visit(t);
  await page.getByRole("combobox", { name: "Side by side" }).selectOption("Two GPUs");
  const [first, second] = ["A", "B"].map((name) => page.getByRole("region", { name: `Results ${name}` }));
  await second.getByRole("combobox", { name: "GPU" }).selectOption("fermi");
  await replaceCode(page, "a[threadIdx.x + 1]");
  await shows(first, "It moves 160 bytes");
  await shows(second, "It moves 256 bytes");

  await page.getByRole("combobox", { name: "Example" }).selectOption("Two transposes side by side");
  await shows(page, /B is 1\.\d+ times as fast/);
  await second.getByRole("tab", { name: "Fixes" }).click();
  await shows(second, /Pad each row of tile.* time -\d+%/);
  await page.getByLabel("Value of PAD").fill("1");
  await second.getByRole("tab", { name: "Lanes" }).click();
  await second.getByText("bank conflict").waitFor({ state: "detached" });
});

test("the address holds the whole state", async (t) => {
  const page = await visit(t);
  await page.getByRole("combobox", { name: "Example" }).selectOption("Two transposes side by side");
  const second = page.getByRole("region", { name: "Results B" });
  await page.getByLabel("Value of PAD").fill("2");
  await second.getByRole("combobox", { name: "GPU" }).selectOption("v100");
  await second.getByLabel("Changes to it").fill("l2.size=3MiB");
  await second.getByRole("tab", { name: "Steps" }).click();
  await second.getByLabel("Warp", { exact: true }).fill("3");
  await second.getByRole("button", { name: "Next" }).click();
  const shared = await linkFrom(page, "Share");
  await page.waitForURL((url) => url.hash === shared);

  const copy = await visit(t, shared);
  const stateOf = async (one) => {
    for (const text of ["Request 2 of 4", "times as fast", "tile: 2 passes", "Best fix", "Strided"])
      await shows(one, text);
    const values = await one.locator("main :is(select, input)").evaluateAll((all) => all.map(({ value }) => value));
    return [values, await one.locator(".cm-content, [role=tabpanel], .tiles").allInnerTexts()];
  };
  assert.deepEqual(await stateOf(copy), await stateOf(page));
  await page.goBack();
  await shows(page, "a: 8 sectors");
});

test("text from a link or a file's name stays text", async (t) => {
  const bait = '<img src="x" id="bait">';
  const code = `float a[64];\nkernel k<<<1, 32>>> { a[/* ${bait} */ threadIdx.x * 2] += 1; }`;
  const addresses = [
    ...["lanes", "steps", "traffic"].map((tab) => link({ code, tab })),
    ...["gpu", "settings", "type", "block"].map((field) => link({ code: "a[i]", [field]: bait })),
    link({ lesson: bait }),
  ];
  for (const address of addresses) {
    const page = await visit(t, address);
    await page.locator(".fault, .verdict.step, .figures, .outcome .field", { hasText: "<img src" }).first().waitFor();
    assert.equal(await page.locator("#bait").count(), 0);
  }
  const page = await visit(t);
  await drop(page, `${bait}.wlt`, Buffer.from("no trace"));
  await shows(page.getByRole("alert"), bait);
  assert.equal(await page.locator("#bait").count(), 0);
});

test("a damaged link says so", async (t) => {
  for (const address of ["#z=abc$", "#z=S85PSbVNjM6M", link({ code: "a[i]", step: "-1" }), "#gpu=t4"])
    await shows((await visit(t, address)).getByRole("alert"), "This link cannot be opened");
});

test("a long run shows progress and can be stopped, and the page answers meanwhile", async (t) => {
  const page = await visit(t, link({ code: ENDLESS }));
  await shows(page, /Simulating: long_one, block [\d,]+ of 2,000,000/);
  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByRole("button", { name: "Run again" }).click();
  await page.getByRole("progressbar").waitFor();
  await replaceCode(page, "a[i]");
  await shows(page, "Coalesced");
});

test("a dropped trace opens, and a damaged one is refused", async (t) => {
  const page = await visit(t);
  const trace = readFileSync(join(ROOT, "traces/captured/transpose.wlt"));
  await drop(page, "Transpose.WLT", trace);
  await page.getByRole("combobox", { name: "Kernel" }).selectOption({ index: 1 });
  await shows(page, "32-way bank conflict");
  await drop(page, "cut.wlt", trace.subarray(0, 5000));
  await shows(page.getByRole("alert"), /^cut\.wlt/);
  await drop(page, "photo.png", Buffer.from([137, 80, 0, 0]));
  await shows(page.getByRole("alert"), "photo.png is neither");
  await drop(
    page,
    "saved.cu",
    Buffer.from("\ufefffloat a[32];\r\nkernel k<<<1, 32>>> {\r\n  a[threadIdx.x] = 0;\r\n}\r\n"),
  );
  await shows(page, "a: 4 sectors");
});

test("the keyboard alone reaches the editor, a slider, a lane and the tabs", async (t) => {
  const page = await visit(t);
  await shows(page, "Strided");
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.evaluate((one) => document.activeElement.matches(one), selector)); presses++) {
      assert.ok(presses < 40, `Tab never reaches ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(".cm-content");
  await tabTo('[type="range"]');
  await page.keyboard.press("ArrowRight");
  await shows(page, "Strided by 12 bytes");
  await tabTo('[type="radio"]');
  await page.keyboard.press("ArrowRight");
  await shows(page, "Lane 1 (thread 1) reads bytes 12 to 15");
  await tabTo('[role="tab"]');
  await page.keyboard.press("ArrowRight");
  await shows(page, "Request 1 of 1");
});

test("a trace outlasts Back, and its link asks for the file and then shows the same view", async (t) => {
  const page = await visit(t);
  const trace = readFileSync(join(ROOT, "traces/captured/transpose.wlt"));
  await drop(page, "transpose.wlt", trace);
  await page.getByRole("combobox", { name: "Kernel" }).selectOption({ index: 1 });
  const shared = await linkFrom(page, "Share");
  await shows(page, "so send transpose.wlt with it");
  await page.getByRole("link", { name: "Lessons" }).click();
  await shows(page, "For teachers");
  await page.goBack();
  await shows(page, "32-way bank conflict");

  const copy = await visit(t, shared);
  await shows(copy, "This link shows the trace transpose.wlt");
  await drop(copy, "transpose.wlt", trace);
  await shows(copy, "32-way bank conflict");
});

test("version B is still there after side by side was off", async (t) => {
  const page = await visit(t, link({ code: "a[i]", compare: "versions", "b.code": "mine[i * 2]" }));
  for (const choice of ["Off", "Two GPUs", "Two versions"])
    await page.getByRole("combobox", { name: "Side by side" }).selectOption(choice);
  await shows(page, "mine: 8 sectors");
});
