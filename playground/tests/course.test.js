import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { link, linkFrom, PHONE, PROGRAM, replaceCode, savedBy, shows, useSite } from "./site.js";

const visit = useSite();

function twice(statements) {
  return `const int N = 8192;\nfloat in[N];\nfloat out[N];\n\nkernel twice<<<32, 256>>> {\n  int i = blockIdx.x * 256 + threadIdx.x;\n  ${statements}\n}`;
}

for (const [device, options] of [
  ["a laptop", {}],
  ["a phone", PHONE],
]) {
  test(`a student on ${device} goes from the first screen through a lesson to a pass`, async (t) => {
    const page = await visit(t, "", options);
    await page.getByRole("link", { name: "Start with lesson 1" }).click();
    await shows(page.locator("dfn"), /^warp$/);
    await shows(page.locator(".picture"), "in+0");
    await shows(page.locator("table"), "measured");

    const prediction = page.locator(".exercise.predict");
    await prediction.getByLabel("Your prediction").fill("4");
    await shows(prediction, "Not yet.");
    await prediction.getByLabel("Your prediction").fill("16 sectors");
    await shows(prediction, "Passed.");

    const change = page.locator(".exercise.change");
    await shows(change, "Not yet.");
    await replaceCode(change, twice("out[i] = 2 * in[i];"));
    await shows(change, "Passed.");
    await shows(change, "in: 4 sectors, 100% used");

    await page.getByRole("link", { name: "Lessons" }).first().click();
    await shows(page, "2 of 2 exercises passed");
    await page.getByRole("link", { name: "What does a gap between lanes cost?" }).click();
    await shows(change, "Passed.");
  });
}

test("an answer that does other work fails with the reason, at its line", async (t) => {
  const page = await visit(
    t,
    link({ lesson: "stride", "answer.stride_change": twice("if (i > 0) out[i] = 2 * in[i];") }),
  );
  const change = page.locator(".exercise.change");
  await shows(change.locator(".judgement.unmet"), /out\[0\] is never written/);
  const raced = "__shared__ float s[256];\n  s[255 - threadIdx.x] = in[i ^ 255];\n  out[i] = 2 * s[threadIdx.x];";
  await replaceCode(change, twice(raced));
  await shows(change.locator(".judgement.unmet"), /barrier|__syncthreads/);
  await change.locator(".cm-lintRange-error").first().waitFor();
  await replaceCode(change, twice(raced.replace("  out", "  __syncthreads();\n  out")));
  await shows(change, "Passed.");
});

test("a lesson's words and tables follow the chosen GPU", async (t) => {
  const page = await visit(t, link({ lesson: "stride" }));
  await shows(page, "ties 32 neighbouring threads");
  await page.getByRole("combobox", { name: "GPU" }).selectOption("hd6970");
  await shows(page, "ties 64 neighbouring threads");
  await page.getByRole("link", { name: "Try these kernels in the playground" }).click();
  await shows(page, "The warp's 64 lanes");
  assert.equal(await page.getByRole("combobox", { name: "Kernel" }).locator("option").count(), 4);
});

test("a teacher's file becomes a link, and the saved answer passes warpline check", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "warpline-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const teacher = await visit(t, "#lessons");
  const exercise = join(folder, "rows.pattern");
  writeFileSync(exercise, (await teacher.locator("pre").textContent()).replace("Read along", "<i>Read</i> along"));
  await teacher.getByLabel("Open an exercise").setInputFiles(exercise);
  await shows(teacher, "Not yet.");

  const student = await visit(t, new URL(teacher.url()).hash);
  await student.getByRole("heading", { name: "<i>Read</i> along the rows" }).waitFor();
  const copy = "out[blockIdx.x][threadIdx.x] = in[blockIdx.x][threadIdx.x];";
  await replaceCode(student, `float in[32][32], out[32][32];\nkernel copy<<<32, 32>>> { ${copy} }`);
  await shows(student, "Passed.");
  const { name, text } = await savedBy(student, student.getByRole("button", { name: "Save the answer" }));
  assert.equal(name, "rows.pattern");
  writeFileSync(join(folder, "answer.pattern"), text);
  assert.match(
    execFileSync(PROGRAM, ["check", exercise, join(folder, "answer.pattern")], { encoding: "utf8" }),
    /pass/i,
  );
});

test("the link for a class leaves out the answer that the teacher tried", async (t) => {
  const exercise = `// Predict: sectors\n\n${twice("out[i] = in[i];")}`;
  const teacher = await visit(t, link({ exercise, answer: "4" }));
  await shows(teacher, "Passed.");
  const student = await visit(t, await linkFrom(teacher, "Copy a link for a class"));
  assert.equal(await student.getByLabel("Your prediction").inputValue(), "");
});

test("Back and a reload return to the reader's place in a lesson", async (t) => {
  const page = await visit(t, link({ lesson: "stride" }), PHONE);
  const away = page.getByRole("link", { name: "Try these kernels in the playground" });
  await away.scrollIntoViewIfNeeded();
  await away.click();
  await shows(page, "What does this access cost?");
  await page.waitForFunction(() => scrollY === 0);
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await page.waitForFunction(
      (element) => element.getBoundingClientRect().top > 0 && element.getBoundingClientRect().top < innerHeight,
      await away.elementHandle(),
    );
  }
});
