import type { VNode } from "preact";
import { addressOf } from "../address";
import { Code } from "../editor/highlight";
import type { Catalogue } from "../engine/messages";
import { lessonPage } from "../page";
import { FileButton } from "../parts/fields";
import { hasPassed } from "./progress";

const SAMPLE_EXERCISE = `// Exercise: Read along the rows
// Task: Make the loads of this copy coalesced.
// Goal: sectors <= 4
float in[32][32], out[32][32];
kernel copy<<<32, 32>>> {
  out[threadIdx.x][blockIdx.x] = in[threadIdx.x][blockIdx.x];
}`;

export function Syllabus({ catalogue, open }: { catalogue: Catalogue; open(file: File): void }): VNode {
  return (
    <div class="syllabus">
      <h1>Where a GPU's bytes go</h1>
      <p>
        Each lesson answers one question with a few short kernels, which are simulated as you read, and ends with an
        exercise. You need to know a little C, and nothing about GPUs.
      </p>
      <ol>
        {catalogue.lessons.map(({ name, question, exercises }, index) => {
          const passed = exercises.filter(hasPassed).length;
          return (
            <li>
              <a class="card" href={addressOf(lessonPage(name))}>
                <span class={passed > 0 && passed === exercises.length ? "number passed" : "number"}>{index + 1}</span>
                <span>
                  {question}
                  <small>
                    {passed} of {exercises.length} {exercises.length === 1 ? "exercise" : "exercises"} passed
                  </small>
                </span>
              </a>
            </li>
          );
        })}
      </ol>
      <h2>For teachers</h2>
      <p>
        Write an exercise as a pattern with a few comments at its top, open it here, and give your class the link.
        Students save their answers as files, and <code>warpline check</code> grades a folder of them.
      </p>
      <Code text={SAMPLE_EXERCISE} />
      <FileButton label="Open an exercise" open={open} />
    </div>
  );
}
