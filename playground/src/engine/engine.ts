import type { FromWorker, Question, Topics, ToWorker } from "./messages";
import { fileOf } from "./traces";

// A question that is no longer wanted may run this much longer, since most end sooner than a new worker starts.
const GRACE_MS = 60;

let compiled: WebAssembly.Module;

/** Must end before any engine is asked. */
export async function loadEngine(): Promise<void> {
  const response = await fetch(`engine.wasm?${BUILD}`);
  if (!response.ok) throw new Error(`engine.wasm: ${response.status}`);
  // Streaming would need the host to know the file's type.
  compiled = await WebAssembly.compile(await response.arrayBuffer());
}

interface Job {
  question: Question;
  listen?: (message: FromWorker) => void;
}

/** A worker and its queue. A static host cannot give a page shared memory, so only ending the worker stops a run. */
export class Engine {
  private worker?: Worker;
  private running?: Job;
  private waiting: Job[] = [];

  /** Returns a function that withdraws the question. */
  ask(question: Question, listen: (message: FromWorker) => void): () => void {
    const job: Job = { question, listen };
    this.waiting.push(job);
    this.startNext();
    return () => {
      job.listen = undefined;
      this.waiting = this.waiting.filter((other) => other !== job);
      setTimeout(() => {
        if (this.running !== job) return;
        this.endWorker();
        this.startNext();
      }, GRACE_MS);
    };
  }

  endWorker(): void {
    this.worker?.terminate();
    this.worker = this.running = undefined;
  }

  private startNext(): void {
    if (this.running) return;
    this.running = this.waiting.shift();
    if (!this.running) return;
    const { question } = this.running;
    this.worker ??= this.newWorker();
    this.worker.postMessage({ compiled, question, trace: fileOf(question.program) } satisfies ToWorker);
  }

  private newWorker(): Worker {
    const worker = new Worker(`worker.js?${BUILD}`);
    const hear = (message: FromWorker): void => {
      if (worker === this.worker) this.hear(message);
    };
    worker.onmessage = ({ data }) => hear(data);
    worker.onerror = () =>
      hear({ error: { message: "the simulator did not start; check the connection, and try again" }, is_broken: true });
    return worker;
  }

  private hear(message: FromWorker): void {
    this.running?.listen?.(message);
    if ("progress" in message || "news" in message) return;
    if ("error" in message && message.is_broken) this.endWorker();
    this.running = undefined;
    this.startNext();
  }
}

/** Asks an engine of its own. */
export function askOnce<Topic extends keyof Topics>(
  ask: Topic,
  fields: Topics[Topic]["fields"],
): Promise<Topics[Topic]["answer"]> {
  const engine = new Engine();
  return new Promise<Topics[Topic]["answer"]>((resolve, reject) => {
    engine.ask({ ask, ...fields }, (message) => {
      if ("answer" in message) resolve(message.answer as Topics[Topic]["answer"]);
      if ("error" in message) reject(new Error(message.error.message));
    });
  }).finally(() => engine.endWorker());
}
