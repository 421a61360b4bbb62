// node build.js ENGINE SITE: bundles the page with the engine in the folder ENGINE. The folder SITE appears whole.
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const [engine, site] = process.argv.slice(2);
const draft = `${site}.draft`;
rmSync(draft, { recursive: true, force: true });

// One name for all the files of a build, so that a browser's cache never mixes two.
const stamp = Date.now().toString(36);

const { metafile } = await build({
  entryPoints: { page: "src/main.tsx", worker: "src/engine/worker.ts" },
  outdir: draft,
  bundle: true,
  minify: true,
  metafile: true,
  target: ["chrome111", "firefox121", "safari16.4"],
  alias: { "warpline-engine": join(engine, "engine.mjs") },
  define: { "import.meta.url": "self.location.href", BUILD: JSON.stringify(stamp) },
  logLevel: "warning",
});
copyFileSync(join(engine, "engine.wasm"), join(draft, "engine.wasm"));
copyFileSync("src/icon.svg", join(draft, "icon.svg"));
writeFileSync(join(draft, "index.html"), readFileSync("src/index.html", "utf8").replaceAll("BUILD", stamp));

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licences = [...packages].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace("node_modules/", "")}\n\n${readFileSync(join(folder, file), "utf8")}`;
});
const own = `warpline\n\n${readFileSync("../LICENSE", "utf8")}`;
const compiled = `The engine is compiled with {fmt} and JSON for Modern C++ (MIT licence), Boost (Boost Software License 1.0), and
Emscripten's runtime with musl (MIT licence) and libc++ (Apache License 2.0 with LLVM exceptions).\n`;
writeFileSync(join(draft, "licences.txt"), [own, compiled, ...licences].join("\n--------\n\n"));

rmSync(site, { recursive: true, force: true });
renameSync(draft, site);
