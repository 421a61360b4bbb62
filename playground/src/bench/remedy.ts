// The engine's errors advise a user of the command line. For the commonest, the page offers an edit instead.
import type { Fault } from "../engine/messages";
import { guessLaunch } from "./launch";

export interface Remedy {
  fault: Fault;
  label: string;
  /** The whole text after the edit. */
  code: string;
}

function forMissingLaunch(code: string, fault: Fault): Remedy | undefined {
  const kernel = /^'(\w+)' is never launched/.exec(fault.message)?.[1];
  const launch = kernel && (/`(enqueue [^`]+)`/.exec(fault.message)?.[1] ?? guessLaunch(code, kernel));
  if (!launch) return undefined;
  const why = /\bmain\s*\(/.test(code) ? ", because the page does not run `main`" : "";
  return {
    fault: { ...fault, message: `'${kernel}' needs a launch line outside any function${why}` },
    label: "Add a launch line",
    code: `${code.trimEnd()}\n\n// These sizes and values are guesses. Put in your own.\n${launch}\n`,
  };
}

function forUnknownNameInExpression(code: string, fault: Fault): Remedy | undefined {
  const [advice, name] = /give it a value, as in -D (\w+)=\d+/.exec(fault.message) ?? [];
  if (!advice || !name) return undefined;
  return {
    fault: { ...fault, message: fault.message.replace(advice, "write it in capitals to make it a constant") },
    label: `Give ${name} a slider`,
    code: code.replace(new RegExp(`(?<![\\w.])${name}\\b`, "g"), name.toUpperCase()),
  };
}

export function remedyFor(code: string, fault: Fault): Remedy | undefined {
  return forMissingLaunch(code, fault) ?? forUnknownNameInExpression(code, fault);
}
