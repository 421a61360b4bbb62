// Kernels as people paste them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { link, PHONE, replaceCode, shows, useSite } from "./site.js";

const visit = useSite();

const UNLAUNCHED = {
  "a program with a main": `#include <stdio.h>
__global__ void saxpy(int n, float a, const float *x, float y[]) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
int main() { float *x, *y; saxpy<<<4096, 256>>>(1 << 20, 2.0f, x, y); }`,
  "a kernel in two dimensions": `__global__ void __launch_bounds__(1024) copy(float* __restrict__ y,  // to, (rows)
    const float* x, size_t width = 8) {
  int at = (blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x;
  y[at] = x[at];
}`,
  "a template with dynamic shared memory": `template <typename T, int BLOCK>
__global__ void reverse(T* y, const T* x) {
  extern __shared__ T s[];
  s[threadIdx.x] = x[blockIdx.x * BLOCK + threadIdx.x];
  __syncthreads();
  y[blockIdx.x * BLOCK + threadIdx.x] = s[BLOCK - 1 - threadIdx.x];
}`,
  "an OpenCL kernel":
    "__kernel void copy(__global float* y, __global float* x) { y[get_global_id(0)] = x[get_global_id(0)]; }",
};

for (const [name, code] of Object.entries(UNLAUNCHED)) {
  test(`${name} runs after one press adds its launch line`, async (t) => {
    const page = await visit(t, link({ code }));
    await page.getByRole("button", { name: "Add a launch line" }).click();
    await shows(page, "x: 4 sectors, 100% used");
    await page.locator(".cm-content:focus").waitFor();
  });
}

test("an expression's unknown name becomes a slider, with no word of the command line", async (t) => {
  const page = await visit(t, link({ code: "a[i * pitch]" }));
  assert.doesNotMatch(await page.getByRole("alert").textContent(), /-D/);
  await page.getByRole("button", { name: "Give pitch a slider" }).click();
  await page.getByLabel("Value of PITCH").fill("2");
  await shows(page, "a: 8 sectors");
});

test("the sliders and options of earlier code do not carry over to a pasted kernel", async (t) => {
  const page = await visit(t);
  await shows(page, "a: 8 sectors");
  await replaceCode(page, "__global__ void k(float* a) {");
  await shows(page, "never closed");
  assert.equal(await page.locator(".sliders, .options").count(), 0);
  await replaceCode(page, "b[i]");
  await shows(page, "b: 4 sectors");
  const kernel = "const int STRIDE = 8;\nfloat c[4096];\nkernel k<<<1, 32>>> { c[threadIdx.x * STRIDE] = 0; }";
  await replaceCode(page, kernel);
  await shows(page, "c: 32 sectors");

  await page.getByLabel("Value of STRIDE").fill("4");
  await replaceCode(page, kernel.slice(0, -1));
  await shows(page, "never closed");
  await replaceCode(page, kernel);
  await shows(page, "c: 16 sectors");
});

test("Markdown's fences are left out of a paste", async (t) => {
  const page = await visit(t, link({ code: "" }), { permissions: ["clipboard-read", "clipboard-write"] });
  await page.evaluate(() => navigator.clipboard.writeText("```cuda\r\n\u00a0\u00a0b[i * 4]\r\n```"));
  await page.locator(".cm-content").press("ControlOrMeta+v");
  await shows(page, "b: 16 sectors");
});

test("a wrapped line goes on to the right of its start", async (t) => {
  for (const indent of ["      ", "\t\t"]) {
    const page = await visit(t, link({ code: `${indent}a[${"i + ".repeat(20)}i]` }), PHONE);
    const [first, last] = await page.locator(".cm-line").evaluate((line) => {
      const range = document.createRange();
      range.setStart(line.firstChild, line.firstChild.data.indexOf("a"));
      range.setEnd(line.firstChild, line.firstChild.length);
      const rows = [...range.getClientRects()];
      return [rows[0].left, rows.at(-1).left];
    });
    assert.ok(last > first, `${last} > ${first}`);
  }
});
