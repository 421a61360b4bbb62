// A page as the part of an address after '#', which a browser never sends to the host.
import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import { FIRST_PAGE } from "./bench/examples";
import { COMPARISONS, type Page, PLAIN_SIDE, type Side, TABS } from "./page";

const LONGEST_READABLE = 300;
const MOST_BYTES = 16 << 20;
const ANSWER = "answer.";

function writeSide(fields: URLSearchParams, prefix: string, side: Side): void {
  for (const [key, value] of Object.entries(side)) {
    if (key === "defines") {
      for (const [name, number] of Object.entries(value)) fields.set(`${prefix}D.${name}`, String(number));
    } else if (value !== PLAIN_SIDE[key as keyof Side] || `${prefix}${key}` === "code") {
      fields.set(prefix + key, String(value));
    }
  }
}

function withPrefix(fields: URLSearchParams, prefix: string): [string, string][] {
  return [...fields].filter(([key]) => key.startsWith(prefix)).map(([key, value]) => [key.slice(prefix.length), value]);
}

function refuse(key: string): never {
  throw new Error(`its '${key.slice(0, 40)}' has a value that it cannot have`);
}

function wholeNumber(key: string, text: string, least: number): number {
  const number = Number(text);
  return Number.isSafeInteger(number) && number >= least ? number : refuse(key);
}

function readSide(fields: URLSearchParams, prefix: string): Side {
  const entries = Object.entries(PLAIN_SIDE).map(([key, plain]) => {
    const text = fields.get(prefix + key);
    if (text === null || typeof plain === "object") return [key, plain];
    if (typeof plain === "number") return [key, wholeNumber(key, text, 0)];
    return [key, typeof plain === "boolean" ? text === "true" : text];
  });
  const side: Side = Object.fromEntries(entries);
  const defines = withPrefix(fields, `${prefix}D.`).map(([name, text]) => [name, wholeNumber(name, text, -Infinity)]);
  return TABS.includes(side.tab) ? { ...side, defines: Object.fromEntries(defines) } : refuse("tab");
}

function fieldsOf(page: Page): URLSearchParams {
  const fields = new URLSearchParams();
  if (page.view === "play") {
    writeSide(fields, "", page.a);
    if (page.compare === "none") return fields;
    fields.set("compare", page.compare);
    writeSide(fields, "b.", page.compare === "gpus" ? { ...page.b, code: "", defines: {} } : page.b);
  } else if (page.view === "exercise") {
    fields.set("name", page.name);
    fields.set("exercise", page.source);
    if (page.answer !== undefined) fields.set("answer", page.answer);
  } else if (page.view === "lesson") {
    fields.set("lesson", page.name);
    if (page.gpu) fields.set("gpu", page.gpu);
    for (const [name, answer] of Object.entries(page.answers)) fields.set(ANSWER + name, answer);
  }
  return fields;
}

export function addressOf(page: Page): string {
  if (page.view === "lessons") return "#lessons";
  const text = fieldsOf(page).toString();
  if (text.length <= LONGEST_READABLE) return `#${text}`;
  const packed = btoa(strFromU8(deflateSync(strToU8(text), { level: 9 }), true));
  return `#z=${packed.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

function unpacked(packed: string): string {
  // No more is unpacked than this much of the link can hold.
  const DEFLATE_RATIO = 1032;
  try {
    const bytes = strToU8(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), true);
    const room = Math.min(bytes.length * DEFLATE_RATIO, MOST_BYTES);
    const text = inflateSync(bytes, { out: new Uint8Array(room) });
    if (text.length < MOST_BYTES) return strFromU8(text);
  } catch {
    throw new Error("it is cut short or damaged");
  }
  throw new Error("it holds more than 16 MiB");
}

/** Throws with what is wrong with the link. */
export function pageAt(address: string): Page {
  const outer = new URLSearchParams(address.replace(/^#/, ""));
  const packed = outer.get("z");
  const fields = packed === null ? outer : new URLSearchParams(unpacked(packed));
  const lesson = fields.get("lesson");
  const source = fields.get("exercise");
  if (lesson !== null) {
    const answers = Object.fromEntries(withPrefix(fields, ANSWER));
    return { view: "lesson", name: lesson, gpu: fields.get("gpu") ?? "", answers };
  }
  if (source !== null)
    return {
      view: "exercise",
      name: fields.get("name") ?? "exercise",
      source,
      answer: fields.get("answer") ?? undefined,
    };
  if (fields.has("lessons")) return { view: "lessons" };
  if (fields.toString() === "") return FIRST_PAGE;
  if (!fields.has("code")) throw new Error("it names no code, lesson or exercise");
  const compare = COMPARISONS.find((known) => known === (fields.get("compare") ?? "none")) ?? refuse("compare");
  return { view: "play", compare, a: readSide(fields, ""), b: readSide(fields, "b.") };
}
