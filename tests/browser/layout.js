// Appended to any page. It measures what a reader could not make out.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const shown = (selector, within = document) => all(selector, within).filter((one) => one.getBoundingClientRect().width > 0);
const texts = (elements) => elements.map((one) => one.textContent);

function overlaps(first, second) {
  const [a, b] = [first.getBoundingClientRect(), second.getBoundingClientRect()];
  return Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.abs(a.top - b.top) < 0.7 * a.height;
}

function breaksAShortWord(cell) {
  return [...cell.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).some((node) =>
    [...node.data.matchAll(/\b[a-z]{2,10}\b/gi)].some((word) => {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      return range.getClientRects().length > 1;
    }));
}

function layout() {
  const labels = shown('svg text');
  return {
    width: innerWidth,
    labels: labels.length,
    smallest_label: Math.min(...labels.map((label) => parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM().a)),
    scrolls_sideways: document.documentElement.scrollWidth > innerWidth,
    clipped: texts(labels.filter((label) => {
      const inner = label.getBoundingClientRect();
      const outer = label.ownerSVGElement.getBoundingClientRect();
      return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
    })),
    overlapping: texts(shown('svg').flatMap((picture) =>
      shown('text', picture).filter((label, index, its) => its.slice(0, index).some((other) => overlaps(label, other))))),
    off_screen: texts(shown('th, td').filter((cell) => cell.getBoundingClientRect().right > innerWidth)),
    broken_words: texts(shown('th, td').filter(breaksAShortWord)),
  };
}

// The page is in a frame, because Chromium's windows are at least 500 pixels wide.
function report(found) {
  parent.postMessage(JSON.stringify(found).replace(/[<>&]/g, (letter) => `\\u00${letter.charCodeAt(0).toString(16)}`), '*');
}
