// A student's answers and passes, which stay in this browser.
import { recall, remember } from "../storage";

export function hasPassed(exercise: string): boolean {
  return recall(`passed.${exercise}`) !== undefined;
}

export function markPassed(exercise: string): void {
  remember(`passed.${exercise}`, "yes");
}

export function savedAnswer(exercise: string): string | undefined {
  return recall(`answer.${exercise}`);
}

export function saveAnswer(exercise: string, answer: string): void {
  remember(`answer.${exercise}`, answer);
}
