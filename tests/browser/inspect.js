// Appended to a report, after layout.js. It uses the page as a reader would.
const shownSample = (details) => all('.sample', details).filter((one) => one.checkVisibility()).map((one) => one.querySelector('b').textContent);

function luminance(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(first, second) {
  const [dark, light] = [luminance(first), luminance(second)].sort((a, b) => a - b);
  return (light + 0.05) / (dark + 0.05);
}

const found = { errors: window.errors, loaded: performance.getEntriesByType('resource').length };
found.headings = all('h2').map((heading) => heading.textContent);
found.injected = all('img, float').length;

const first = document.querySelector('details');
const [previous, next] = all('button', first);
found.steps = [() => {}, () => next.click(), () => previous.click(), () => previous.click()].flatMap((step) => {
  step();
  return shownSample(first);
});

const link = all('.source a').find((one) => !document.querySelector(one.hash).open);
link.click();
found.link_opens = document.querySelector(link.hash).open;

for (const details of all('details')) details.open = true;
const labels = all('svg text').filter((label) => label.checkVisibility());
found.pictures = all('svg').filter((picture) => picture.checkVisibility()).length;
Object.assign(found, layout());
found.waits = all('.wide rect[class$=_queue]').map((bar) => [bar.classList[0], getComputedStyle(bar).fill]);

const page = getComputedStyle(document.body).backgroundColor;
const used = getComputedStyle(document.querySelector('.used')).fill;
found.is_dark = luminance(page) < 0.5;
found.least_contrast = Math.min(
  ...all('p, td, a, summary').map((one) => contrast(getComputedStyle(one).color, page)),
  ...labels.map((label) => contrast(getComputedStyle(label).fill, label.matches('.lane') ? used : page)));

report(found);
