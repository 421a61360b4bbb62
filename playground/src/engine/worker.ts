// Runs the engine, one question at a time.

import { decompress } from "fzstd";
import createEngine, { type EngineModule } from "warpline-engine";
import type { FromWorker, Program, ToWorker } from "./messages";

const PROGRESS_INTERVAL_MS = 80;

let engine: Promise<EngineModule> | undefined;
let quietUntil = 0;
const mounted = new Set<string>();

function tell(text: string): void {
  const message: FromWorker = JSON.parse(text);
  if ("progress" in message) {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + PROGRESS_INTERVAL_MS;
  }
  postMessage(message);
}

function unpack(frame: Uint8Array): Uint8Array | undefined {
  try {
    return decompress(frame);
  } catch {
    return undefined;
  }
}

// The engine reads its input as a file: a trace piece by piece, and code for the words of its advice.
function layOut({ FS, WORKERFS }: EngineModule, program: Program, trace?: File): void {
  const folder = trace ? `/trace${program.trace_id}` : "/";
  if (trace && !mounted.has(folder)) {
    FS.mkdir(folder);
    FS.mount(WORKERFS, { files: [trace] }, folder);
    mounted.add(folder);
  }
  FS.chdir(folder);
  if (!trace) FS.writeFile("kernel.cu", program.code);
}

addEventListener("message", async ({ data: { compiled, question, trace } }: MessageEvent<ToWorker>) => {
  try {
    engine ??= new Promise((resolve, reject) => {
      createEngine({
        instantiateWasm: (imports, done) => WebAssembly.instantiate(compiled, imports).then(done, reject),
        tell,
        unpack,
      }).then(resolve, reject);
    });
    const module = await engine;
    if (question.program) layOut(module, question.program, trace);
    quietUntil = performance.now() + PROGRESS_INTERVAL_MS;
    const text = module.stringToNewUTF8(JSON.stringify(question));
    module._ask(text);
    module._free(text);
  } catch (error) {
    const message = `the simulator ran out of room in this browser (${error}); make the input smaller or less deeply nested, or use the installed program`;
    postMessage({ error: { message }, is_broken: true } satisfies FromWorker);
  }
});
