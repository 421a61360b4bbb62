// What the engine calls outside itself. The worker gives the module `tell` and `unpack`.
addToLibrary({
  tell_page__deps: ["$UTF8ToString"],
  tell_page: (message) => Module.tell(UTF8ToString(message)),

  unpack_zstd__deps: ["malloc"],
  unpack_zstd: (frame, size, sizeOfContent) => {
    const content = Module.unpack(HEAPU8.subarray(frame, frame + size));
    const copy = content ? _malloc(content.length + 1) : 0;
    if (copy) {
      HEAPU8.set(content, copy);
      HEAPU32[sizeOfContent / 4] = content.length;
    }
    return copy;
  },
});
