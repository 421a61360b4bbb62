// A first launch line for a pasted CUDA or HIP kernel. Its sizes are guesses, small enough to run at once.

const ROW = { grid: "4", block: "256", width: 256, size: 1024 };
const SQUARE = { grid: "dim3(4, 4)", block: "dim3(32, 32)", width: 32, size: 128 };
const SHARED_BYTES = 16384;

/** Splits at the commas that no bracket encloses, and drops default values. */
function declarationsIn(list: string): string[] {
  return list
    .replace(/<[^<>]*>|\([^()]*\)/g, " ")
    .split(",")
    .map((one) => one.replace(/=[\s\S]*/, "").trim())
    .filter((one) => one !== "" && one !== "void");
}

function argumentFor(parameter: string, size: number): string {
  const name = /(\w+)\s*(\[.*)?$/.exec(parameter)?.[1] ?? "unnamed";
  if (/[*[]/.test(parameter)) return name;
  const isCount = /\b(u?int\d*(_t)?|unsigned|long|short|size_t|ptrdiff_t)\b/.test(parameter);
  return `/* ${name} */ ${isCount && !/stride|step|offset/i.test(name) ? size : 1}`;
}

export function guessLaunch(source: string, kernel: string): string | undefined {
  const code = source.replace(/\/\/.*|\/\*[\s\S]*?\*\//g, " ");
  const head = new RegExp(`\\b${kernel}\\s*\\(([^{};]*)\\)\\s*\\{`).exec(code);
  if (!head) return undefined;
  const [body = ""] = code.slice(head.index).split("__global__");
  const { grid, block, width, size } = /\b(threadIdx|blockIdx)\.y\b/.test(body) ? SQUARE : ROW;
  const template = /\btemplate\s*<([^<>]*)>[^{};]*$/.exec(code.slice(0, head.index))?.[1];
  const templateArguments = declarationsIn(template ?? "").map((one) =>
    /^(typename|class)\b/.test(one) ? "float" : /^bool\b/.test(one) ? "true" : width,
  );
  const name = template ? `${kernel}<${templateArguments.join(", ")}>` : kernel;
  const shape = /\bextern\s+__shared__/.test(code) ? [grid, block, SHARED_BYTES] : [grid, block];
  const values = declarationsIn(head[1] ?? "").map((parameter) => argumentFor(parameter, size));
  return `${name}<<<${shape.join(", ")}>>>(${values.join(", ")});`;
}
