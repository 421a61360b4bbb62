/** Differs from build to build. */
declare const BUILD: string;

declare module "*.css";

declare module "warpline-engine" {
  export interface EngineModule {
    _ask(question: number): void;
    _free(pointer: number): void;
    stringToNewUTF8(text: string): number;
    WORKERFS: unknown;
    FS: {
      chdir(path: string): void;
      mkdir(path: string): void;
      mount(system: unknown, options: { files: File[] }, path: string): void;
      writeFile(path: string, text: string): void;
    };
  }

  export default function createEngine(options: {
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void;
    tell(message: string): void;
    unpack(frame: Uint8Array): Uint8Array | undefined;
  }): Promise<EngineModule>;
}
