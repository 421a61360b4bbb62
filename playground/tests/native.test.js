// WebAssembly has another compiler, C++ library and size of pointer, and must still give the same results.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { link, PROGRAM, ROOT, SITE, savedBy, useSite } from "./site.js";

const visit = useSite();
const folder = mkdtempSync(join(tmpdir(), "warpline-"));
after(() => rmSync(folder, { recursive: true }));

function warpline(...words) {
  return execFileSync(PROGRAM, words, { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
}

async function resultsOf(page) {
  await page.getByRole("tab", { name: "Fixes" }).click();
  return JSON.parse((await savedBy(page, page.getByRole("button", { name: "Save all results as JSON" }))).text);
}

const MIXED = `const int N = 8192;
int bin[N] = hash(i) % 512;
struct Point { float x, y, z; };
__global__ void mixed(const Point* points, const int* bin, float* sums, float* out) {
  __shared__ float tile[16][32];
  int t = blockIdx.x * 256 + threadIdx.x;
  tile[threadIdx.x % 16][threadIdx.x / 16] = points[t].y * 1.5e-1f;
  __syncthreads();
  atomicAdd(&sums[bin[t]], tile[threadIdx.x / 16][threadIdx.x % 16]);
  for (int k = 0; k < 4; k++) out[t * 4 + k] += points[hash(t + k) % N].x;
}
mixed<<<N / 256, 256>>>(points, bin, sums, out);`;

test("an expression gives the native program's results", async (t) => {
  const page = await visit(t, link({ code: "a[i * K + 1]", "D.K": 3, type: "double", block: "16x8", grid: "40" }));
  const options = ["-D", "K=3", "--type", "double", "--block", "16x8", "--grid", "40"];
  assert.deepEqual(await resultsOf(page), JSON.parse(warpline("explain", "a[i * K + 1]", ...options, "--json")));
});

const POLICIES = ["l1.replacement=random l2.replacement=random", "l2.replacement=optimal", "l2.prefetcher=stride"];
for (const [gpu, settings] of [
  ...["h100", "fermi", "kepler", "t4", "b200", "hd6970", "mi300x"].map((gpu) => [gpu, ""]),
  ...POLICIES.map((policy) => ["t4", `l2.size=64KiB ${policy}`]),
]) {
  test(`a kernel and its fixes give the native program's results on ${gpu} ${settings}`, async (t) => {
    writeFileSync(join(folder, "kernel.cu"), MIXED);
    const changes = settings.split(" ").flatMap((setting) => (setting ? ["--set", setting] : []));
    const native = JSON.parse(warpline("explain", "kernel.cu", "--config", gpu, ...changes, "--json"));
    assert.deepEqual(await resultsOf(await visit(t, link({ code: MIXED, gpu, settings }))), native);
  });
}

test("a trace gives the native program's results", async (t) => {
  // A copy, so that neither finds the source beside it.
  const copy = join(folder, "reduce.wlt");
  writeFileSync(copy, readFileSync(join(ROOT, "traces/captured/reduce.wlt")));
  const page = await visit(t);
  await page.getByLabel("Open a file").setInputFiles(copy);
  await page.getByRole("heading", { name: "reduce.wlt" }).waitFor();
  assert.deepEqual(await resultsOf(page), JSON.parse(warpline("explain", "reduce.wlt", "--json")));
});

test("a lesson has the terminal's tables", async (t) => {
  const page = await visit(t, link({ lesson: "broadcast" }));
  await page.getByRole("heading", { name: "In the tables" }).waitFor();
  const words = (text) => text.trim().split(/\s+/);
  const tables = await page.locator(".reading table").allInnerTexts();
  assert.deepEqual(words(tables.join(" ")), words(warpline("lesson", "broadcast", "--tables")));
});

test("the whole site is under 3 MB compressed", () => {
  const sizes = readdirSync(SITE).map((name) => gzipSync(readFileSync(join(SITE, name))).length);
  assert.ok(sizes.reduce((sum, size) => sum + size) < 3e6);
});
